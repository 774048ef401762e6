# ModusToolbox 3 reads this from each library of an application.
_KILONET_INCLUDE := $(dir $(lastword $(MAKEFILE_LIST)))include
INCLUDES += $(_KILONET_INCLUDE)

# It sets no standard, and GCC 10 starts from C++14. The application's own choice stands.
ifneq ($(TOOLCHAIN),IAR)
ifeq ($(filter -std=%,$(CXXFLAGS)),)
CXXFLAGS += -std=gnu++17
endif
endif
