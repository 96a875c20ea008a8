ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir)
AM_CFLAGS = -std=c11 -fvisibility=hidden $(WARNING_CFLAGS)
ARFLAGS = cr

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README.md bootstrap docs/architecture.md docs/limits.md docs/performance.md \
	docs/pool.md docs/timeline.png tests/bench/host.c
EXTRA_DIST += docs/systems.md tests/data/git_mock.c

## BUILD_COMPILER and BUILD_RUNTIME each name one part. BUILD_TOOLS is both, and all the rest.

## The version of each library is current:revision:age, as libtool defines them.

lib_LTLIBRARIES =
include_HEADERS =

if BUILD_RUNTIME
lib_LTLIBRARIES += libtdfrt.la
include_HEADERS += src/runtime/tdfrt.h
endif

## Threads keep pointers into the library, so it stays loaded after the last module has gone.
## A handler on a small stack has no room for the loader to bind a function, so none is bound lazily.
libtdfrt_la_CFLAGS = $(AM_CFLAGS) -fno-plt
libtdfrt_la_LDFLAGS = -version-info 2:0:1 -no-undefined -Wl,-z,nodelete
libtdfrt_la_LIBADD = $(THREAD_LIBS)
libtdfrt_la_SOURCES =

if BUILD_TOOLS
lib_LTLIBRARIES += libtdf.la
include_HEADERS += src/catalog/tdf.h
BUILT_SOURCES += grammar/where_parser.c
endif

if BUILD_COMPILER
noinst_LIBRARIES = libtdfc.a
bin_PROGRAMS = tdfc
BUILT_SOURCES += grammar/tdf_parser.c $(embedded_headers)
endif

libtdf_la_LDFLAGS = -version-info 2:0:1 -no-undefined
libtdf_la_SOURCES =

## All of the program but its command line, for it and for the unit tests.
libtdfc_a_CPPFLAGS = $(AM_CPPFLAGS) $(EXPAT_CFLAGS)
libtdfc_a_SOURCES = $(libtdf_la_SOURCES)

tdfc_LDADD = libtdfc.a $(EXPAT_LIBS)
tdfc_SOURCES =

include src/base/local.am
include src/format/local.am
include src/catalog/local.am
include src/model/local.am
include src/front/local.am
include src/check/local.am
include src/emit/local.am
include src/cli/local.am

if BUILD_RUNTIME
include src/runtime/local.am
endif

if BUILD_TOOLS
include src/decode/local.am
libtdfc_a_SOURCES += grammar/where_lexer.c grammar/where_parser.c grammar/where_parser.h
endif

## The stack is as large as on Linux.
if FOR_WINDOWS
tdfc_SOURCES += src/cli/windows.rc
tdfc_LDFLAGS = -Wl,--stack,8388608
endif

.rc.o:
	$(AM_V_GEN)$(WINDRES) $< $@

## Generated sources. A tarball holds the lexers and the parsers; a checkout does not.

EXTRA_DIST += grammar/c_lexer.re grammar/tdf_lexer.re grammar/template.re grammar/tdf_parser.y \
	grammar/where_lexer.re grammar/where_parser.y
MAINTAINERCLEANFILES = grammar/c_lexer.c grammar/tdf_lexer.c grammar/template.c \
	grammar/tdf_parser.c grammar/tdf_parser.h \
	grammar/where_lexer.c grammar/where_parser.c grammar/where_parser.h

.re.c:
	$(AM_V_GEN)$(MKDIR_P) grammar && $(RE2C) -W -Wno-match-empty-string -Werror \
		--no-debug-info --no-generation-date --no-version --bit-vectors -o $@ $<

grammar/tdf_parser.c: grammar/tdf_parser.y
	$(AM_V_GEN)$(MKDIR_P) grammar && $(BISON) -Wall -Werror --no-lines \
		--header=grammar/tdf_parser.h -o grammar/tdf_parser.c $(srcdir)/grammar/tdf_parser.y

grammar/tdf_parser.h:
	$(AM_V_at)rm -f grammar/tdf_parser.c && $(MAKE) $(AM_MAKEFLAGS) grammar/tdf_parser.c

grammar/where_parser.c: grammar/where_parser.y
	$(AM_V_GEN)$(MKDIR_P) grammar && $(BISON) -Wall -Werror --no-lines \
		--header=grammar/where_parser.h -o grammar/where_parser.c $(srcdir)/grammar/where_parser.y

grammar/where_parser.h:
	$(AM_V_at)rm -f grammar/where_parser.c && $(MAKE) $(AM_MAKEFLAGS) grammar/where_parser.c

## Headers that tdfc copies into generated code, as one C string a line.
embedded_headers = src/emit/c/support/arguments.inc src/emit/c/support/events.inc \
	src/emit/c/support/matches.inc src/emit/c/support/probes.inc src/emit/c/support/spans.inc \
	src/emit/c/support/span_checks.inc src/emit/c/support/survey.inc \
	src/emit/c/support/type_checks.inc
EXTRA_DIST += $(embedded_headers:.inc=.h)
CLEANFILES += $(embedded_headers)

.h.inc:
	$(AM_V_GEN)$(MKDIR_P) src/emit/c/support && \
		$(SED) -e '/clang-format o/d' -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n",/' $< >$@

## tdfc stands in for the tools of OMR and OpenJ9 when it is started under their names.
if BUILD_TOOLS
install-exec-hook:
	$(MKDIR_P) "$(DESTDIR)$(pkglibexecdir)"
	for tool in tracegen tracemerge traceformat; do \
		ln -sfr "$(DESTDIR)$(bindir)/tdfc$(EXEEXT)" "$(DESTDIR)$(pkglibexecdir)/$$tool" || exit; \
	done

uninstall-hook:
	rm -f "$(DESTDIR)$(pkglibexecdir)/tracegen" "$(DESTDIR)$(pkglibexecdir)/tracemerge" \
		"$(DESTDIR)$(pkglibexecdir)/traceformat"
endif

## The compiler alone takes copies, since Windows may have no links, and only GNU's ln has -r.
if !BUILD_RUNTIME
install-exec-local: tdfc$(EXEEXT)
	$(MKDIR_P) "$(DESTDIR)$(pkglibexecdir)"
	for tool in tracegen tracemerge; do \
		$(INSTALL_PROGRAM_ENV) $(INSTALL_PROGRAM) tdfc$(EXEEXT) \
			"$(DESTDIR)$(pkglibexecdir)/$$tool$(EXEEXT)" || exit; \
	done

uninstall-local:
	rm -f "$(DESTDIR)$(pkglibexecdir)/tracegen$(EXEEXT)" \
		"$(DESTDIR)$(pkglibexecdir)/tracemerge$(EXEEXT)"

dist-hook:
	@echo 'make the tarball without --enable-compiler-only' >&2; exit 1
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
