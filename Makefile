# make, make install, make installcheck   as for any extension
# make test, make demo, make bench        install what they need and use private servers
# make deb, make dist                     a Debian package and a source archive, in build/dist
# See docs/development.md.

PG_CONFIG ?= pg_config
export PG_CONFIG
# A folder is one translation unit, which is several times quicker from scratch. UNITY= undoes that.
UNITY ?= 1
RELEASE = $(shell sed -nE 's/^  "version": "(.*)",$$/\1/p' META.json)

ifneq ($(filter test demo demo-stop bench dist,$(MAKECMDGOALS)),)
include scripts/tasks.mk
else

PG_MAJOR := $(shell $(PG_CONFIG) --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/')
ifeq ($(PG_MAJOR),)
$(error $(PG_CONFIG) not found: run scripts/install-packages build, or set PG_CONFIG)
endif
BUILD := build/pg$(PG_MAJOR)

# These have no header of PostgreSQL's.
PLAIN_FOLDERS := $(addprefix src/,base encoding segment parse summary text vector pack engine)
ifdef UNITY
# One translation unit for each folder. The plain ones serve every version.
PLAIN_SOURCES := $(shell scripts/unity-sources $(PLAIN_FOLDERS))
SERVER_SOURCES := $(shell scripts/unity-sources $(filter-out $(PLAIN_FOLDERS),$(wildcard src/*)))
PLAIN_OBJECTS := $(PLAIN_SOURCES:%.cpp=build/plain/%.o)
OBJECTS := $(PLAIN_OBJECTS) $(SERVER_SOURCES:%.cpp=$(BUILD)/%.o)
else
OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(sort $(shell find src -name '*.cpp')))
PLAIN_OBJECTS := $(filter $(foreach folder,$(PLAIN_FOLDERS),$(BUILD)/$(folder)/%),$(OBJECTS))
endif

MODULES = $(BUILD)/columnar
EXTENSION = columnar
DATA_built = $(BUILD)/columnar--1.0.sql $(BUILD)/columnar--1.0--2.0.sql
EXTRA_CLEAN = build columnar.so

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=columnar --outputdir=$(BUILD)/regress
ISOLATION = $(sort $(basename $(notdir $(wildcard test/isolation/specs/*.spec))))
ISOLATION_OPTS = --load-extension=columnar --inputdir=test/isolation --outputdir=$(BUILD)/isolation

# PGXS would otherwise compile everything again with clang, without our flags.
override with_llvm = no
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# COPT adds flags, as it does in PostgreSQL's own build.
PLAIN_FLAGS = -std=c++20 -O2 -g1 -fPIC -fvisibility=hidden -fvisibility-inlines-hidden \
  -fno-strict-aliasing -fwrapv -Wall -Wextra -D_GNU_SOURCE -Isrc
SERVER_FLAGS = $(PLAIN_FLAGS) -fno-plt \
  -isystem $(includedir_server) -idirafter src/pg/shim
LIBRARIES = -lzstd -llz4 -lhwy -lxxhash -lre2 -licuuc -lstdc++ -lm

build/plain/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(PLAIN_FLAGS) $(COPT) -MMD -MP -c $< -o $@

$(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(SERVER_FLAGS) $(COPT) -MMD -MP -c $< -o $@

$(BUILD)/columnar.so: $(OBJECTS)
	$(CC) -shared $(COPT) $(LDFLAGS_SL) $^ $(LIBRARIES) -o $@

# A new installation runs the first script and then each update, so it equals an updated one.
$(BUILD)/columnar--1.0.sql: $(sort $(wildcard sql/extension/1.0/*.sql))
$(BUILD)/columnar--1.0--2.0.sql: $(sort $(wildcard sql/extension/2.0/*.sql))
$(DATA_built):
	@mkdir -p $(@D)
	cat $^ > $@

# Where other extensions have their library.
all:
	@ln -sf $(BUILD)/columnar.so columnar.so

.PHONY: deb print-flags print-plain-objects uninstall-library

# PGXS would look for it under the build folder's name.
uninstall: uninstall-library
uninstall-library:
	rm -f '$(DESTDIR)$(pkglibdir)/columnar.so'

deb: all
	@rm -rf $(BUILD)/deb
	@$(MAKE) --silent --no-print-directory install DESTDIR=$(BUILD)/deb
	@scripts/pack-deb $(BUILD)/deb $(PG_MAJOR) $(RELEASE)

print-flags:
	@echo $(SERVER_FLAGS)

print-plain-objects:
	@echo $(PLAIN_OBJECTS)

include ingest/ingest.mk

-include $(OBJECTS:.o=.d)
endif
