" Vim takes every *.tdf for Altera's AHDL. Ours name a module, and so will a new one.
autocmd BufNewFile *.tdf setlocal filetype=tdf
autocmd BufRead *.tdf if search('\c^\s*Executable\s*=', 'cnw') | setlocal filetype=tdf | endif
