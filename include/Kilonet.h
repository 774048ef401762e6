// Arduino finds a library, and ModusToolbox an include folder, only by a header at its top.
#pragma once

#include "kilonet/kilonet.hpp"
