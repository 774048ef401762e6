#pragma once

#include "graph/tensor.hpp"
