# What the report formats need beyond their C sources. Included after command.mk.
PACKAGES += libprotobuf-c-dev protobuf-c-compiler
TEST_PACKAGES += libxml2-utils nodejs linux-perf valgrind
HOST_LIBS += -lprotobuf-c
FORMATS := tools/report/format

$(B)/gen/%.pb-c.c $(B)/gen/%.pb-c.h: $(FORMATS)/%.proto
	$(call run,PROTO,protoc-c --proto_path=$(FORMATS) --c_out=$(B)/gen $<)

PPROF := $(B)/gen/pprof.pb-c
PORTABLE += $(PPROF).c
$(B)/bareprof: $(call objects,host,$(PPROF).c)
$(B)/bareprof-sanitized: $(call objects,sanitized,$(PPROF).c)
$(call objects,host,$(PPROF).c): WARNINGS :=

$(call products,$(FORMATS)/pprof.c): $(PPROF).h
$(call products,$(FORMATS)/html.c $(FORMATS)/svg.c): $(wildcard $(FORMATS)/page/*)
