# Rules for GNU make that compile, merge, check, install and distribute tracepoint definitions.
# An automake project gets them as @TDFC_RULES@; a plain makefile includes this file at its end.
# tdfc-building(7) describes the variables.
#
# For each dir/FILE, tdfc-dist saves the code and a copy of the definition in dir/FILE.untraced.
# If TDFC is empty, the code is copied from there, and nothing is merged or checked.
#
# A file's name is never pasted into text for eval, which would take its = # $ and , for syntax.

TDFC ?= tdfc
TDFC_CHECK_PATHS ?= $(or $(call tdfc_own,top_srcdir),$(tdfc_srcdir))
TDFC_CATALOG_DIR ?= $(pkgdatadir)
TDFC_OBJECTS ?= $(foreach list,$(filter-out TDFC_%,$(filter %_OBJECTS,$(.VARIABLES))),$($(list)))

tdfc_empty :=
tdfc_quote = '$(subst ','\'',$1)'
tdfc_words = $(foreach tdfc_word,$1,$(call tdfc_quote,$(tdfc_word)))
tdfc_run = $(call tdfc_quote,$(TDFC))

# A name as wildcard, a prerequisite and a target must each have it.
tdfc_literal = $(subst [,\[,$(subst *,\*,$(subst ?,\?,$1)))
tdfc_prerequisite = $(subst :,\:,$(call tdfc_literal,$1))
tdfc_target = $(subst %,\%,$(subst :,\:,$1))

# A srcdir in the environment belongs to some build around this one.
tdfc_own = $(if $(filter-out environment,$(origin $1)),$($1))
tdfc_srcdir := $(or $(call tdfc_own,srcdir),.)
tdfc_sources = $(addprefix $(tdfc_srcdir)/,$1)

# Another tdfc or other flags may give other code. If they do not, nothing is recompiled.
tdfc_program := $(subst $(tdfc_empty) ,\ ,$(call tdfc_literal,$(TDFC)))
tdfc_settings := $(call tdfc_prerequisite,$(firstword $(MAKEFILE_LIST))) \
    $(if $(wildcard $(tdfc_program)),$(subst :,\:,$(tdfc_program)))

# dir/file.tdf gives dir/ut_M, and only tdfc or its saved code can say what M is. A file too broken
# to have a module still gets a rule, which then reports why.
ifneq ($(TDFC),)
tdfc_module = $(shell $(tdfc_run) compile --print-modules $(TDFC_FLAGS) $(call tdfc_quote,$1))
tdfc_stamp := .dat
define tdfc_generate
$(tdfc_run) compile $(TDFC_FLAGS) -o $(call tdfc_quote,$(@D)) \
    --depfile=$(call tdfc_quote,$@.d) $(call tdfc_quote,$<)
endef
else
tdfc_module = $(patsubst ut_%.h,%,$(notdir $(wildcard $(call tdfc_literal,$1).untraced/ut_*.h)))
tdfc_stamp := .stamp
define tdfc_generate
if cmp -s $(call tdfc_words,$< $<.untraced/definition); then \
    mkdir -p $(call tdfc_quote,$(@D)) && rm -f $(call tdfc_words,$(@:.stamp=.h) $(@:.stamp=.c)) && \
    cp $(call tdfc_words,$(addprefix $<.untraced/$(@F:.stamp=),.h .c) $(@D)) && \
    touch $(call tdfc_quote,$@); \
else \
    echo $(call tdfc_quote,$<): error: tdfc is needed, since no code was saved for this text >&2; \
    exit 1; \
fi
endef
endif
tdfc_stems_of = $(foreach tdfc_file,$1,$(patsubst ./%,%,$(dir $(tdfc_file))ut_$(firstword \
    $(call tdfc_module,$(call tdfc_sources,$(tdfc_file))) $(basename $(notdir $(tdfc_file))))))

# The stamp stands for the run, since tdfc leaves unchanged code alone. The recipe for the code
# does nothing but have make look at its time again, and the + has `make -n` do so too.
define tdfc_module_rules
tdfc_stem := $(call tdfc_stems_of,$(tdfc_file))
tdfc_stems += $(tdfc_stem)
tdfc_code := $(tdfc_stem).h $(tdfc_stem).c
tdfc_saved += $(addprefix $(tdfc_file).untraced/,definition $(notdir $(tdfc_code)))
$(call tdfc_target,$(tdfc_stem)$(tdfc_stamp)): \
        $(call tdfc_prerequisite,$(call tdfc_sources,$(tdfc_file))) $(tdfc_settings) \
        $(if $(word 2,$(wildcard $(call tdfc_literal,$(tdfc_code)))),,tdfc-force)
	$(AM_V_GEN)$(tdfc_generate)
$(call tdfc_target,$(tdfc_code)): $(subst :,\:,$(tdfc_stem)$(tdfc_stamp)) ; +
-include $(call tdfc_literal,$(wildcard $(call tdfc_literal,$(tdfc_stem)$(tdfc_stamp).d)))
endef
tdfc_stems :=
tdfc_saved :=
$(foreach tdfc_file,$(TDFC_FILES),$(eval $(value tdfc_module_rules)))

TDFC_GENERATED_C := $(tdfc_stems:=.c)
TDFC_INCLUDES := $(addprefix -I,$(sort $(dir $(tdfc_stems))))
tdfc_stamps := $(addsuffix $(tdfc_stamp),$(tdfc_stems))

# Until an object has been compiled once, nothing says which headers it includes.
$(sort $(filter %.o %.lo %.obj,$(TDFC_OBJECTS))): | $(subst :,\:,$(tdfc_stamps))

tdfc-all: $(subst :,\:,$(tdfc_stamps))

ifneq ($(TDFC),)
tdfc-check:
	$(AM_V_GEN)$(tdfc_run) check $(TDFC_CHECK_FLAGS) \
	    $(call tdfc_words,$(addprefix --sources=,$(TDFC_CHECK_PATHS)) \
	        $(addprefix --against=,$(call tdfc_sources,$(TDFC_RELEASES))) \
	        $(call tdfc_sources,$(TDFC_FILES) $(TDFC_SUBDIR_FILES)))

tdfc-dist: $(subst :,\:,$(tdfc_stamps))
	$(AM_V_GEN)set -- $(call tdfc_words,$(tdfc_stems)); \
	for file in $(call tdfc_words,$(TDFC_FILES)); do \
	    saved=$$file.untraced; \
	    rm -rf "$$saved" && mkdir "$$saved" && cp "$$1.h" "$$1.c" "$$saved" && \
	    cp $(call tdfc_quote,$(tdfc_srcdir))/"$$file" "$$saved/definition" && shift || exit; \
	done

ifneq ($(TDFC_CATALOG),)
tdfc_catalogs := $(tdfc_stamps) $(addsuffix .dat,$(call tdfc_stems_of,$(TDFC_SUBDIR_FILES)))
tdfc_installed = $(call tdfc_quote,$(DESTDIR)$(TDFC_CATALOG_DIR)/$(notdir $(TDFC_CATALOG)))

tdfc-all: $(TDFC_CATALOG)

$(TDFC_CATALOG): $(subst :,\:,$(tdfc_catalogs)) $(tdfc_settings)
	$(AM_V_GEN)mkdir -p $(call tdfc_quote,$(@D)) && $(tdfc_run) merge -o $(call tdfc_quote,$@) \
	    $(call tdfc_words,$(tdfc_catalogs))

ifneq ($(TDFC_CATALOG_DIR),)
tdfc-install: $(TDFC_CATALOG)
	mkdir -p $(call tdfc_quote,$(DESTDIR)$(TDFC_CATALOG_DIR))
	$(or $(INSTALL_DATA),install -m 644) $(call tdfc_quote,$<) $(tdfc_installed)

tdfc-uninstall:
	rm -f $(tdfc_installed)
endif
endif
endif

# Among the sources, the saved code may be the only copy that this machine can have.
tdfc-clean:
	rm -f $(call tdfc_words,$(TDFC_CATALOG) \
	    $(foreach tdfc_end,.h .c .dat .dat.d .stamp,$(addsuffix $(tdfc_end),$(tdfc_stems))))
	test . -ef $(call tdfc_quote,$(tdfc_srcdir)) || rm -rf $(call tdfc_words,$(TDFC_FILES:=.untraced))

tdfc-maintainer-clean:
	rm -rf $(call tdfc_words,$(TDFC_FILES:=.untraced))

.PHONY: tdfc-all tdfc-check tdfc-clean tdfc-dist tdfc-force tdfc-install tdfc-maintainer-clean \
    tdfc-uninstall

# Automake has not seen these rules, so they join its own by themselves.
ifdef AUTOMAKE
DEFAULT_INCLUDES += $(TDFC_INCLUDES)
DISTFILES += $(TDFC_FILES) $(TDFC_RELEASES) $(tdfc_saved)
ifneq ($(filter -DTDF_DISABLE_TRACING,$(TDFRT_CFLAGS)),)
AM_DISTCHECK_CONFIGURE_FLAGS += --disable-tracing
endif
all-am: tdfc-all
check-am: tdfc-check
clean-am: tdfc-clean
distdir-am: tdfc-dist
install-data-am: tdfc-install
maintainer-clean-am: tdfc-maintainer-clean
uninstall-am: tdfc-uninstall
endif
