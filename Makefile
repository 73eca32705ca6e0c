PG_CONFIG ?= pg_config
PG_MAJOR := $(firstword $(subst ., ,$(word 2,$(shell $(PG_CONFIG) --version))))
BUILD ?= build/pg$(PG_MAJOR)

SOURCES := $(sort $(shell find src -name '*.cpp'))
SCRIPT_PARTS := $(sort $(wildcard sql/extension/*.sql))

MODULE_big = columnar
OBJS = $(SOURCES:%.cpp=$(BUILD)/%.o)
EXTENSION = columnar
DATA_built = $(BUILD)/columnar--1.0.sql
SHLIB_LINK = -lzstd -llz4 -lhwy -lxxhash -lre2 -licuuc -lstdc++
EXTRA_CLEAN = $(BUILD)

# PGXS would otherwise compile everything again with clang, without our flags.
override with_llvm = no
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

COLUMNAR_CXXFLAGS = -std=c++20 -O2 -g1 -fPIC -fvisibility=hidden -fvisibility-inlines-hidden \
  -fno-strict-aliasing -fwrapv -Wall -Wextra -D_GNU_SOURCE -Isrc -isystem $(includedir_server)

$(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(COLUMNAR_CXXFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/columnar--1.0.sql: $(SCRIPT_PARTS)
	@mkdir -p $(@D)
	cat $^ > $@

-include $(OBJS:.o=.d)
