ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir)
AM_CFLAGS = -std=c11 -fvisibility=hidden $(WARNING_CFLAGS)
ARFLAGS = cr

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README.md bootstrap docs/architecture.md docs/limits.md docs/performance.md \
	docs/timeline.png

## The version of each library is current:revision:age, as libtool defines them.

lib_LTLIBRARIES = libtdfrt.la
include_HEADERS = src/runtime/tdfrt.h

## Threads keep pointers into the library, so it stays loaded after the last module has gone.
libtdfrt_la_LDFLAGS = -version-info 1:0:0 -no-undefined -Wl,-z,nodelete
libtdfrt_la_LIBADD = $(THREAD_LIBS)
libtdfrt_la_SOURCES = \
	src/runtime/clock.c \
	src/runtime/control.c \
	src/runtime/format.h \
	src/runtime/modules.c \
	src/runtime/recorder.c \
	src/runtime/recorder.h \
	src/runtime/rings.c \
	src/runtime/selection.c \
	src/runtime/selection.h \
	src/runtime/trace_file.c

if BUILD_TOOLS
lib_LTLIBRARIES += libtdf.la
include_HEADERS += src/catalog/tdf.h
noinst_LIBRARIES = libtdfc.a
bin_PROGRAMS = tdfc
BUILT_SOURCES += grammar/tdf_parser.c $(embedded_headers)
endif

libtdf_la_LDFLAGS = -version-info 1:0:0 -no-undefined
libtdf_la_SOURCES = \
	src/catalog/catalog.c \
	src/catalog/describe.c \
	src/catalog/describe.h \
	src/catalog/entries.c \
	src/catalog/layout.h \
	src/catalog/message.c \
	src/catalog/message.h \
	src/catalog/print.c \
	src/catalog/print.h \
	src/catalog/template.h \
	src/catalog/types.c \
	src/catalog/types.h \
	src/catalog/validate.c \
	src/catalog/validate.h \
	src/catalog/values.c \
	grammar/template.c

## All of the program but its command line, for it and for the unit tests.
libtdfc_a_CPPFLAGS = $(AM_CPPFLAGS) $(EXPAT_CFLAGS)
libtdfc_a_SOURCES = \
	$(libtdf_la_SOURCES) \
	src/runtime/selection.c \
	grammar/c_lexer.c \
	grammar/tdf_lexer.c \
	grammar/tdf_parser.c \
	grammar/tdf_parser.h \
	src/base/bounds.h \
	src/base/buffer.c \
	src/base/buffer.h \
	src/base/bytes.h \
	src/base/checks.c \
	src/base/checks.h \
	src/base/diagnostics.c \
	src/base/diagnostics.h \
	src/base/digits.h \
	src/base/escape.c \
	src/base/escape.h \
	src/base/files.c \
	src/base/files.h \
	src/base/hash.h \
	src/base/map.c \
	src/base/map.h \
	src/base/memory.c \
	src/base/memory.h \
	src/base/output.c \
	src/base/output.h \
	src/base/source.c \
	src/base/source.h \
	src/base/spelling.c \
	src/base/spelling.h \
	src/base/status.c \
	src/base/status.h \
	src/base/text.h \
	src/model/c_names.c \
	src/model/c_names.h \
	src/model/model.c \
	src/model/model.h \
	src/model/signature.c \
	src/model/signature.h \
	src/model/target.h \
	src/front/binary_catalog.c \
	src/front/front.c \
	src/front/front.h \
	src/front/jfr.c \
	src/front/jfr.h \
	src/front/jfr_legacy.c \
	src/front/jfr_modern.c \
	src/front/load.c \
	src/front/load.h \
	src/front/tdf_builder.c \
	src/front/tdf_builder.h \
	src/front/text_catalog.c \
	src/front/xml_tree.c \
	src/front/xml_tree.h \
	src/check/baseline.c \
	src/check/baseline.h \
	src/check/c_lexer.h \
	src/check/call_arguments.c \
	src/check/call_arguments.h \
	src/check/call_scanner.c \
	src/check/call_scanner.h \
	src/check/calls.c \
	src/check/check.h \
	src/check/compatibility.c \
	src/check/definitions.c \
	src/check/modules.c \
	src/check/report.h \
	src/check/report_json.c \
	src/check/report_text.c \
	src/check/symbols.c \
	src/check/symbols.h \
	src/emit/binary_catalog.c \
	src/emit/dependencies.c \
	src/emit/emit.h \
	src/emit/emitter.c \
	src/emit/emitter.h \
	src/emit/events.c \
	src/emit/listing.c \
	src/emit/macros.c \
	src/emit/macros.h \
	src/emit/native.c \
	src/emit/omr.c \
	src/emit/record_writer.c \
	src/emit/record_writer.h \
	src/emit/text_catalog.c \
	src/decode/catalogs.c \
	src/decode/catalogs.h \
	src/decode/clock.c \
	src/decode/clock.h \
	src/decode/decoder.c \
	src/decode/decoder.h \
	src/decode/jfr_metadata.c \
	src/decode/jfr_metadata.h \
	src/decode/jfr_types.c \
	src/decode/jfr_types.h \
	src/decode/jfr_writer.c \
	src/decode/json_arguments.c \
	src/decode/json_writer.c \
	src/decode/live.c \
	src/decode/live.h \
	src/decode/merge.c \
	src/decode/merge.h \
	src/decode/native.c \
	src/decode/omr.c \
	src/decode/omr.h \
	src/decode/omr_header.c \
	src/decode/omr_records.c \
	src/decode/perfetto_writer.c \
	src/decode/points.c \
	src/decode/points.h \
	src/decode/progress.c \
	src/decode/progress.h \
	src/decode/record.c \
	src/decode/record.h \
	src/decode/statistics_writer.c \
	src/decode/summary.c \
	src/decode/text_writer.c \
	src/decode/trace.c \
	src/decode/trace.h \
	src/decode/writer.h

tdfc_LDADD = libtdfc.a $(EXPAT_LIBS)
tdfc_SOURCES = \
	src/cli/catalog_search.c \
	src/cli/catalog_search.h \
	src/cli/check.c \
	src/cli/cli.h \
	src/cli/compile.c \
	src/cli/decode.c \
	src/cli/inputs.c \
	src/cli/list.c \
	src/cli/main.c \
	src/cli/merge.c \
	src/cli/omr_options.c \
	src/cli/omr_options.h \
	src/cli/options.c \
	src/cli/tracegen.c \
	src/cli/tracemerge.c

## Generated sources. A tarball holds the lexers and the parser; a checkout does not.

EXTRA_DIST += grammar/c_lexer.re grammar/tdf_lexer.re grammar/template.re grammar/tdf_parser.y
MAINTAINERCLEANFILES = grammar/c_lexer.c grammar/tdf_lexer.c grammar/template.c \
	grammar/tdf_parser.c grammar/tdf_parser.h

.re.c:
	$(AM_V_GEN)$(MKDIR_P) grammar && $(RE2C) -W -Wno-match-empty-string -Werror \
		--no-debug-info --no-generation-date --no-version --bit-vectors -o $@ $<

grammar/tdf_parser.c: grammar/tdf_parser.y
	$(AM_V_GEN)$(MKDIR_P) grammar && $(BISON) -Wall -Werror --no-lines \
		--header=grammar/tdf_parser.h -o grammar/tdf_parser.c $(srcdir)/grammar/tdf_parser.y

grammar/tdf_parser.h:
	$(AM_V_at)rm -f grammar/tdf_parser.c && $(MAKE) $(AM_MAKEFLAGS) grammar/tdf_parser.c

## Headers that tdfc copies into generated code, as one C string a line.
embedded_headers = src/emit/support/events.inc src/emit/support/type_checks.inc
EXTRA_DIST += $(embedded_headers:.inc=.h)
CLEANFILES += $(embedded_headers)

.h.inc:
	$(AM_V_GEN)$(MKDIR_P) src/emit/support && \
		$(SED) -e '/clang-format o/d' -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n",/' $< >$@

## tdfc stands in for OMR's tools when it is started under their names.
if BUILD_TOOLS
install-exec-hook:
	$(MKDIR_P) "$(DESTDIR)$(pkglibexecdir)"
	for tool in tracegen tracemerge; do \
		ln -sfr "$(DESTDIR)$(bindir)/tdfc$(EXEEXT)" "$(DESTDIR)$(pkglibexecdir)/$$tool" || exit; \
	done

uninstall-hook:
	rm -f "$(DESTDIR)$(pkglibexecdir)/tracegen" "$(DESTDIR)$(pkglibexecdir)/tracemerge"
endif

EXTRA_DIST += examples/render/render.c examples/shop/demo.sh examples/shop/main.c \
	examples/shop/shop.tdf

.PHONY: demo
demo: all
	@$(MKDIR_P) demo.d && cd demo.d && TDFC=../tdfc CC='$(CC) $(CFLAGS)' \
		TDFRT_FLAGS='-Iinclude ../.libs/libtdfrt.a' && export TDFC CC TDFRT_FLAGS && \
		$(MKDIR_P) include && cp "$(abs_srcdir)/src/runtime/tdfrt.h" include && \
		$(SHELL) "$(abs_srcdir)/examples/shop/demo.sh"

clean-local:
	rm -rf demo.d

include tests/local.am
include data/local.am
