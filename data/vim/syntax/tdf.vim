" Vim syntax file for the tracepoint definitions of tdfc; see tdf(5).
"
" A keyword takes its value with it, as its next group. A word that is left over is an error.
" Of two items that start in one column, the later one here wins.

if exists('b:current_syntax')
  finish
endif
let s:options = &cpoptions
set cpoptions&vim

syntax case ignore
syntax iskeyword @,48-57,_,-
syntax sync match tdfSync grouphere NONE /^\a/

let s:word = '%([^[:space:]=,;"/]|\/\/@!)+'
let s:words = s:word . '%(%(\s*[,:]\s*|:@1<=\s+)' . s:word . ')*'

" Highlights `words` as `group` where `before` precedes them, and their value as `next`.
function! s:Keywords(group, before, words, next) abort
  execute 'syntax match' a:group '/\v' . a:before . '<%(' . join(split(a:words), '|') . ')>/'
        \ 'skipwhite nextgroup=' . a:next
endfunction

execute 'syntax match tdfStrayWord /\v' . s:word . '/ skipwhite nextgroup=@tdfAnyValue'

" Statements
let s:first = '%(^\s*)@<='
call s:Keywords('tdfKind', s:first, 'TraceEvent TraceException TraceEntry TraceEntry-Exception
      \ TraceExit TraceExit-Exception TraceMem TraceMemException TraceDebug TraceDebug-Exception
      \ TracePerf TracePerf-Exception TraceAssert TraceSpan', 'tdfMacroValue')
call s:Keywords('tdfHeader', s:first,
      \ 'Executable DATFileName Submodules Auxiliary CFilesOutputDirectory', '@tdfAnyValue')
call s:Keywords('tdfDeclaration', s:first, 'Enum Flags Defaults', 'tdfTypeValue')

" Fields
let s:later = '%(^\s*)@<!'
call s:Keywords('tdfField', s:later, 'Level Overhead Group NoEnv Env Test Stack Obsolete Assert
      \ Explicit Prefix Suffix Exception Private', '@tdfAnyValue')
call s:Keywords('tdfField', s:later, 'Template', 'tdfBeforeTemplate')
call s:Keywords('tdfField', s:later, 'Args', 'tdfArguments')
call s:Keywords('tdfField', s:later, 'Values', 'tdfConstants')

" Values
let s:value = '/\v\=+\s*' . s:words . '/ contained'
execute 'syntax match tdfValue' s:value 'contains=tdfNumber'
execute 'syntax match tdfMacroValue' s:value 'contains=tdfMacro'
execute 'syntax match tdfTypeValue' s:value 'contains=tdfTypeName'
execute 'syntax match tdfArguments' s:value 'contains=tdfColon'
syntax cluster tdfAnyValue contains=tdfValue,tdfBeforeString
syntax match tdfMacro /\k\+/ contained
syntax match tdfTypeName /\k\+/ contained
syntax match tdfConstant /\k\+/ contained
syntax match tdfNumber /\v<-?%(0x\x+|\d+)>/ contained
syntax match tdfColon /:/ contained skipwhite nextgroup=tdfTypeName,tdfType
syntax keyword tdfType contained errno signal bool blob ip key secret bytes address percentage
      \ millis micros nanos tickspan tickstamp epochmillis hertz bytes-per-second bits-per-second

" Constants, which go on after a final comma, in the next indented line
let s:list = 'contains=tdfConstant,tdfNumber skipwhite nextgroup=tdfComma'
let s:more = 'contained skipwhite skipempty nextgroup=tdfListComment,tdfMoreConstants'
execute 'syntax match tdfConstants' s:value s:list
execute 'syntax match tdfMoreConstants /\v\s@1<=' . s:words . '/ contained' s:list
execute 'syntax match tdfComma /,/' s:more
execute 'syntax match tdfListComment +//.*+' s:more

" Strings, which end with their line
syntax case match
syntax match tdfBeforeString /=\s*\ze"/ contained nextgroup=tdfString
syntax match tdfBeforeTemplate /=\s*\ze"/ contained nextgroup=tdfTemplate
syntax region tdfString start=/"/ skip=/\\./ end=/"\|$/ contained
syntax region tdfTemplate start=/"/ end=/"\|$/ contained
      \ contains=tdfEscape,tdfBadEscape,tdfSpecifier,tdfBadSpecifier,@Spell
syntax match tdfBadEscape /\\./ contained
syntax match tdfEscape /\\["\\nt]\|%%/ contained
let s:opening = '\%[-+ #0]*%([1-9]\d*|\*)?%(\.%(\*|\d*))?'
let s:length = '%(hh|ll|[hlLjztP])?'
execute 'syntax match tdfBadSpecifier /\v%(\%\%)@!' . s:opening . s:length . '[^"\\]?/ contained'
execute 'syntax match tdfSpecifier /\v' . s:opening
      \ . '%(' . s:length . '[bBdiouxX]|[lL]?[aAeEfFgG]|[hl]?[cs]|[pJ])/ contained'

syntax match tdfComment +//.*+ contains=@Spell

highlight default link tdfKind Statement
highlight default link tdfHeader PreProc
highlight default link tdfDeclaration Structure
highlight default link tdfField Label
highlight default link tdfMacro Function
highlight default link tdfTypeName Typedef
highlight default link tdfType Type
highlight default link tdfConstant Constant
highlight default link tdfNumber Number
highlight default link tdfString String
highlight default link tdfTemplate String
highlight default link tdfEscape SpecialChar
highlight default link tdfSpecifier SpecialChar
highlight default link tdfComment Comment
highlight default link tdfListComment Comment
highlight default link tdfBadEscape Error
highlight default link tdfBadSpecifier Error
highlight default link tdfStrayWord Error

delfunction s:Keywords
let b:current_syntax = 'tdf'
let &cpoptions = s:options
