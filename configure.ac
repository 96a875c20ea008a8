AC_PREREQ([2.70])
AC_INIT([tdfc], [2.0.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_DEFINE([_TIME_BITS], [64], [Times go past 2038 on 32-bit machines too.])
AC_DEFINE([_FILE_OFFSET_BITS], [64])
AM_PROG_AR
AC_PROG_AWK
AC_PROG_LN_S
AC_PROG_SED

AC_ARG_ENABLE([compiler-only],
    [AS_HELP_STRING([--enable-compiler-only],
        [build only the commands that take definitions; for Windows, macOS and AIX too])])
AS_IF([test "x$enable_compiler_only" = xyes], [
    enable_shared=no
    AC_DEFINE([COMPILER_ONLY], [1], [The program reads no traces.])])

# libtdfrt.a may become part of a shared object.
LT_INIT([pic-only])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_ARG_ENABLE([runtime-only],
    [AS_HELP_STRING([--enable-runtime-only],
        [build only libtdfrt, which needs only libc; for the target of a cross build])])
AC_ARG_WITH([expat], [AS_HELP_STRING([--without-expat], [leave out JFR definitions in XML])])

AS_CASE([$enable_compiler_only,$enable_runtime_only],
    [yes,yes], [AC_MSG_ERROR([--enable-compiler-only and --enable-runtime-only leave nothing])],
    [yes,*], [parts=compiler],
    [*,yes], [parts=runtime],
    [parts=all])
AS_CASE([$parts,$host_os], [compiler,* | *,linux*], [],
    [AC_MSG_ERROR([the recorder and the decoder need Linux; give --enable-compiler-only])])
AM_CONDITIONAL([BUILD_COMPILER], [test $parts != runtime])
AM_CONDITIONAL([BUILD_RUNTIME], [test $parts != compiler])
AM_CONDITIONAL([BUILD_TOOLS], [test $parts = all])

AS_CASE([$host_os], [mingw*], [
    for_windows=yes
    AC_CHECK_TOOL([WINDRES], [windres])
    AS_IF([test -z "$WINDRES"], [AC_MSG_ERROR([windres is needed])])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
WARNING_CFLAGS="-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla \
-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wdouble-promotion -Wcast-align"
AS_IF([test "x$enable_werror" = xyes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

# Before glibc 2.34, the thread functions were a library of their own.
tdfc_saved_LIBS=$LIBS
LIBS=
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SUBST([THREAD_LIBS], [$LIBS])
LIBS=$tdfc_saved_LIBS

# TDFC_GENERATOR(VARIABLE, PROGRAM, OUTPUT): a checkout needs the program; a tarball has OUTPUT.
m4_define([TDFC_GENERATOR],
    [AC_CHECK_PROG([$1], [$2], [$2])
     AS_IF([test -z "$$1"],
         [AS_IF([test -f "$srcdir/$3"], [$1="\$(SHELL) \$(top_srcdir)/build-aux/missing $2"],
             [AC_MSG_ERROR([$2 is needed to build from a checkout])])])])

AS_IF([test $parts != runtime], [
    AC_CHECK_HEADER([xxhash.h], [], [AC_MSG_ERROR([xxhash.h is needed (Debian: libxxhash-dev)])])
    AS_IF([test "x$with_expat" != xno],
        [PKG_CHECK_MODULES([EXPAT], [expat >= 2.4], [],
            [AC_MSG_ERROR([expat 2.4 is needed (Debian: libexpat1-dev), or give --without-expat])])])
    # jansson is loaded only for a compile_commands.json, so the build takes just its header.
    AS_IF([test "x$for_windows" != xyes], [
        AC_SEARCH_LIBS([dlopen], [dl])
        AC_CHECK_HEADER([jansson.h],
            [AC_DEFINE([HAVE_COMPILE_COMMANDS], [1], [check has --compile-commands.])])])
    TDFC_GENERATOR([RE2C], [re2c], [grammar/tdf_lexer.c])
    TDFC_GENERATOR([BISON], [bison], [grammar/tdf_parser.c])
])

AS_IF([test $parts = all], [
    AC_CHECK_HEADER([zstd.h], [], [AC_MSG_ERROR([zstd.h is needed (Debian: libzstd-dev)])])
    # libdw is loaded only when a stack needs it, so the build takes just its headers.
    AC_CHECK_HEADER([elfutils/libdwelf.h], [],
        [AC_MSG_ERROR([the headers of libdw are needed (Debian: libdw-dev)])])
    AC_CHECK_HEADER([jansson.h], [], [AC_MSG_ERROR([jansson.h is needed (Debian: libjansson-dev)])])
    AC_CHECK_HEADER([zlib.h], [], [AC_MSG_ERROR([zlib.h is needed (Debian: zlib1g-dev)])])
    PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes],
        [AC_MSG_WARN([Check was not found, so make check leaves out the unit tests])])
    AM_PATH_PYTHON([3.9], [], [:])
    AS_IF([test "x$with_expat" = xno],
        [AC_MSG_WARN([without expat, make check leaves out the end-to-end tests])])
])

# A tarball has the man pages. A checkout can do without.
AC_CHECK_PROG([LOWDOWN], [lowdown], [lowdown])
have_manual=yes
AS_IF([test -z "$LOWDOWN"], [
    LOWDOWN='$(SHELL) $(top_srcdir)/build-aux/missing lowdown'
    AS_IF([test $parts = all && test ! -f "$srcdir/man/tdfc.1"], [
        have_manual=no
        AC_MSG_WARN([lowdown was not found, so the man pages are left out])])])

AC_CACHE_CHECK([whether the linker takes version scripts], [tdfc_cv_version_script], [
    tdfc_saved_LDFLAGS=$LDFLAGS
    LDFLAGS="$LDFLAGS -Wl,--version-script=conftest.map"
    echo 'TEST_1 { local: *; };' >conftest.map
    AC_LINK_IFELSE([AC_LANG_PROGRAM()], [tdfc_cv_version_script=yes], [tdfc_cv_version_script=no])
    rm -f conftest.map
    LDFLAGS=$tdfc_saved_LDFLAGS])

AM_CONDITIONAL([FOR_WINDOWS], [test "x$for_windows" = xyes])
AM_CONDITIONAL([HAVE_EXPAT], [test "x$with_expat" != xno])
AM_CONDITIONAL([HAVE_COMPILE_COMMANDS], [test "x$ac_cv_header_jansson_h" = xyes])
AM_CONDITIONAL([HAVE_MANUAL], [test "x$have_manual" = xyes])
AM_CONDITIONAL([HAVE_VERSION_SCRIPT], [test "x$tdfc_cv_version_script" = xyes])
AM_CONDITIONAL([HAVE_CHECK], [test "x$have_check" = xyes])
AM_CONDITIONAL([HAVE_PYTHON], [test -n "$PYTHON" && test "x$PYTHON" != x:])

AC_CONFIG_FILES([
    Makefile
    data/cmake/tdfc-config.cmake
    data/cmake/tdfc-config-version.cmake
    data/tdf.pc
    data/tdfc.pc
    data/tdfrt.pc
])
AC_OUTPUT
