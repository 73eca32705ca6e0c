# columnar-ingest. It is a client of libpq, so one build serves every version of PostgreSQL.

INGEST = build/ingest/columnar-ingest
INGEST_SOURCES := $(if $(UNITY),$(shell scripts/unity-sources $(patsubst %/,%,$(wildcard ingest/*/))),\
  $(sort $(wildcard ingest/*/*.cpp)))
INGEST_OBJECTS := $(INGEST_SOURCES:%.cpp=build/ingest/%.o)
LIBPQ_FLAGS = $(shell pkg-config --cflags libpq 2> /dev/null || echo -I$(includedir))
INGEST_FLAGS = -std=c++20 -O2 -g1 -Wall -Wextra -fstack-protector-strong -I. $(LIBPQ_FLAGS) \
  -DCOLUMNAR_RELEASE=$(RELEASE)
INGEST_LIBRARIES = $(shell pkg-config --libs libpq 2> /dev/null || echo -L$(libdir) -lpq) \
  -lmicrohttpd -lsimdjson -lsnappy -lz -lzstd -llzma -lxxhash -lre2 -lcctz -pthread

build/ingest/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(INGEST_FLAGS) $(COPT) -MMD -MP -c $< -o $@

$(INGEST): $(INGEST_OBJECTS)
	$(CXX) $(COPT) $^ $(INGEST_LIBRARIES) -o $@

.PHONY: install-ingest uninstall-ingest print-ingest-flags
all: $(INGEST)
install: install-ingest
uninstall: uninstall-ingest

install-ingest: $(INGEST)
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	$(INSTALL_PROGRAM) $(INGEST) '$(DESTDIR)$(bindir)'

uninstall-ingest:
	rm -f '$(DESTDIR)$(bindir)/columnar-ingest'

print-ingest-flags:
	@echo $(INGEST_FLAGS)

-include $(INGEST_OBJECTS:.o=.d)
