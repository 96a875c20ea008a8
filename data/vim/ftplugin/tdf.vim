" Settings for tracepoint definitions.
if exists('b:did_ftplugin')
  finish
endif
let b:did_ftplugin = 1

" A statement is one line, so only comments may be wrapped.
setlocal comments=:// commentstring=//\ %s formatoptions-=t
let b:undo_ftplugin = 'setlocal comments< commentstring< formatoptions<'
