# Rules for GNU make that compile, merge, check and install tracepoint definitions.
# An automake project gets them as @TDFC_RULES@; a plain makefile includes this file at its end.
# tdfc-building(7) describes the variables.

TDFC ?= tdfc
TDFC_CHECK_PATHS ?= $(or $(call tdfc_own,top_srcdir),$(tdfc_srcdir))
TDFC_CATALOG_DIR ?= $(pkgdatadir)
TDFC_OBJECTS ?= $(foreach list,$(filter-out TDFC_%,$(filter %_OBJECTS,$(.VARIABLES))),$($(list)))

tdfc_empty :=
tdfc_quote = '$(subst ','\'',$1)'
tdfc_run = $(call tdfc_quote,$(TDFC))

# A srcdir in the environment belongs to some build around this one.
tdfc_own = $(if $(filter-out environment,$(origin $1)),$($1))
tdfc_srcdir := $(or $(call tdfc_own,srcdir),.)
tdfc_sources = $(addprefix $(tdfc_srcdir)/,$1)

# Another tdfc or other flags may give other code. If they do not, nothing is recompiled.
tdfc_program := $(subst $(tdfc_empty) ,\ ,$(TDFC))
tdfc_settings := $(firstword $(MAKEFILE_LIST)) $(if $(wildcard $(tdfc_program)),$(tdfc_program))

# dir/file.tdf gives dir/ut_M, and only tdfc can say what M is. A file too broken to have a module
# still gets a rule, which then reports why.
tdfc_module = $(firstword \
    $(shell $(tdfc_run) compile --print-modules $(TDFC_FLAGS) \
        $(call tdfc_quote,$(call tdfc_sources,$1))) \
    $(basename $(notdir $1)))
$(foreach tdfc_file,$(TDFC_FILES) $(TDFC_SUBDIR_FILES),$(eval tdfc_stem_$(tdfc_file) := \
    $(patsubst ./%,%,$(dir $(tdfc_file))ut_$(call tdfc_module,$(tdfc_file)))))
tdfc_outputs = $(foreach tdfc_file,$2,$(tdfc_stem_$(tdfc_file))$1)

TDFC_GENERATED_C := $(call tdfc_outputs,.c,$(TDFC_FILES))
TDFC_INCLUDES := $(addprefix -I,$(sort $(dir $(TDFC_GENERATED_C))))
tdfc_stamps := $(call tdfc_outputs,.dat,$(TDFC_FILES))

# The catalog stands for the run, since tdfc leaves unchanged code alone. The recipe for the code
# does nothing but have make look at its time again, and the + has `make -n` do so too.
define tdfc_module_rules
$2.dat: $(call tdfc_sources,$1) $$(tdfc_settings) \
        $(if $(filter-out $(wildcard $2.h $2.c),$2.h $2.c),tdfc-force)
	$$(AM_V_GEN)$$(tdfc_run) compile $$(TDFC_FLAGS) -o $$(call tdfc_quote,$$(@D)) \
	    --depfile=$$(call tdfc_quote,$1.d) $$(call tdfc_quote,$$<)
$2.h $2.c: $2.dat ; +
-include $(wildcard $1.d)
endef
$(foreach tdfc_file,$(TDFC_FILES),$(eval \
    $(call tdfc_module_rules,$(tdfc_file),$(tdfc_stem_$(tdfc_file)))))

# Until an object has been compiled once, nothing says which headers it includes.
$(sort $(filter %.o %.lo %.obj,$(TDFC_OBJECTS))): | $(tdfc_stamps)

ifneq ($(TDFC_CATALOG),)
tdfc_installed = $(call tdfc_quote,$(DESTDIR)$(TDFC_CATALOG_DIR)/$(notdir $(TDFC_CATALOG)))

$(TDFC_CATALOG): $(call tdfc_outputs,.dat,$(TDFC_FILES) $(TDFC_SUBDIR_FILES)) $(tdfc_settings)
	$(AM_V_GEN)mkdir -p $(call tdfc_quote,$(@D)) && $(tdfc_run) merge -o $(call tdfc_quote,$@) \
	    $(call tdfc_outputs,.dat,$(TDFC_FILES) $(TDFC_SUBDIR_FILES))

ifneq ($(TDFC_CATALOG_DIR),)
tdfc-install: $(TDFC_CATALOG)
	mkdir -p $(call tdfc_quote,$(DESTDIR)$(TDFC_CATALOG_DIR))
	$(or $(INSTALL_DATA),install -m 644) $(call tdfc_quote,$<) $(tdfc_installed)

tdfc-uninstall:
	rm -f $(tdfc_installed)
endif
endif

tdfc-all: $(tdfc_stamps) $(TDFC_CATALOG)

tdfc-check:
	$(AM_V_GEN)$(tdfc_run) check $(TDFC_CHECK_FLAGS) $(addprefix --sources=,$(TDFC_CHECK_PATHS)) \
	    $(addprefix --against=,$(call tdfc_sources,$(TDFC_RELEASES))) \
	    $(call tdfc_sources,$(TDFC_FILES) $(TDFC_SUBDIR_FILES))

tdfc-clean:
	rm -f $(TDFC_GENERATED_C) $(TDFC_GENERATED_C:.c=.h) $(tdfc_stamps) $(TDFC_FILES:=.d) \
	    $(TDFC_CATALOG)

.PHONY: tdfc-all tdfc-check tdfc-clean tdfc-force tdfc-install tdfc-uninstall

# Automake has not seen these rules, so they join its own by themselves.
ifdef AUTOMAKE
DEFAULT_INCLUDES += $(TDFC_INCLUDES)
DISTFILES += $(TDFC_FILES) $(TDFC_RELEASES)
all-am: tdfc-all
check-am: tdfc-check
clean-am: tdfc-clean
install-data-am: tdfc-install
uninstall-am: tdfc-uninstall
endif
