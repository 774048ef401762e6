# A ModusToolbox 3 application. README.md has the commands.
MTB_TYPE = COMBINED
TARGET = CY8CPROTO-062-4343W
APPNAME = digits
TOOLCHAIN = GCC_ARM
CONFIG = Release
VFP_SELECT = hardfp
DEFINES = CY_RETARGET_IO_CONVERT_LF_TO_CRLF

# The compiler, and Kilonet's sources. Set KILONET_DIR if you move this folder.
KILONET ?= kilonet
KILONET_DIR ?= ../..
MODEL = $(KILONET_DIR)/examples/digits/digits.tflite
INCLUDES = $(KILONET_DIR)/examples/digits
# ModusToolbox does this itself for a Kilonet that deps/ names.
include $(KILONET_DIR)/library.mk

# Where `make getlibs` puts Infineon's libraries.
CY_GETLIBS_SHARED_PATH = $(KILONET_DIR)/build/
CY_GETLIBS_SHARED_NAME = mtb_shared

CY_TOOLS_PATHS ?= $(foreach home,$(HOME) $(subst \,/,$(USERPROFILE)) /Applications /opt/Tools,\
                    $(wildcard $(home)/ModusToolbox/tools_*))
CY_TOOLS_DIR = $(lastword $(sort $(wildcard $(CY_TOOLS_PATHS))))
ifeq ($(CY_TOOLS_DIR),)
$(error ModusToolbox was not found; set CY_TOOLS_PATHS to its tools_3.x folder)
endif
include $(CY_TOOLS_DIR)/make/start.mk

# This runs before ModusToolbox looks for sources, so it finds those in generated/.
project_prebuild: generated/digits_self_test.cpp

KILONET_FILE = $(wildcard $(shell command -v $(KILONET) 2>/dev/null))
generated/digits_self_test.cpp: $(MODEL) samples.csv Makefile $(KILONET_FILE)
	$(KILONET) compile $(MODEL) --name digits --emit regression --data samples.csv -o generated
