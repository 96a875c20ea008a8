/* Describes a module of the model to the rule of fit. */
#ifndef CHECK_RELEASES_FIT_VIEW_H
#define CHECK_RELEASES_FIT_VIEW_H

#include "format/fit.h"
#include "model/model.h"

/* The module must outlive the view. */
FitModule fit_view(const Module *module);

#endif
