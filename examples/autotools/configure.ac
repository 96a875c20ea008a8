AC_INIT([shop], [1.1])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Werror])
AM_SILENT_RULES([yes])
AC_PROG_CC
TDFC_INIT([2.0])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
