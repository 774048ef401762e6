# Stands in for ModusToolbox: the prebuild step, the search for sources, then one image for
# kilonet-sim. STAND_IN_FLAGS has the flags for the core and the board.
all: project_prebuild
	arm-none-eabi-g++ -std=gnu++14 -Os $(CXXFLAGS) $(DEFINES:%=-D%) $(INCLUDES:%=-I%) \
	  $$(find . -name '*.h*' -printf '-I%h\n') $$(find . -name '*.cpp') \
	  -I$(CY_TOOLS_DIR) $(CY_TOOLS_DIR)/board.cpp $(STAND_IN_FLAGS) -o $(APPNAME).elf

.PHONY: all project_prebuild
