# meson setup build && meson test -C build
# TDF_TRACE=all TDF_TRACE_FILE=shop.trace build/shop 4 9
# tdfc decode --catalog=build/shop.dat shop.trace

project('shop', 'c', version: '1.1', meson_version: '>= 0.59')

# Generated files are named after the module, and warehouse.tdf says Executable=stock.
definitions = {
  'shop': files('src/shop.tdf'),
  'stock': files('src/warehouse.tdf'),
}

if get_option('tracing')
  runtime = dependency('tdfrt', version: '>= 2.0')
else
  runtime = declare_dependency(compile_args: '-DTDF_DISABLE_TRACING')
endif

# A release has the headers in untraced/, which is all that a build without tracing needs.
if not get_option('tracing') and import('fs').is_dir('untraced')
  tracepoints = declare_dependency(include_directories: 'untraced', dependencies: runtime)
else
  tdfc = find_program('tdfc', native: true, version: '>= 2.0')
  inputs = []
  code = []
  catalogs = []
  foreach module, file : definitions
    stem = 'ut_' + module
    outputs = custom_target(stem,
      input: file,
      output: [stem + '.dat', stem + '.h', stem + '.c'],
      depfile: stem + '.d',
      command: [tdfc, 'compile', '--output=@OUTDIR@', '--depfile=@DEPFILE@',
                '--rule-syntax=ninja', '@INPUT@'])
    inputs += file
    catalogs += outputs[0]
    code += [outputs[1], outputs[2]]
  endforeach
  tracepoints = declare_dependency(sources: code, dependencies: runtime)

  meson.add_dist_script('sh', '-c',
    'cd "$MESON_PROJECT_DIST_ROOT" && "$0" compile --output=untraced src && rm untraced/*.c untraced/*.dat',
    tdfc)

  # Optional: one catalog to install, and a test of the calls and of the last release's traces.
  custom_target('catalog',
    input: catalogs,
    output: 'shop.dat',
    command: [tdfc, 'merge', '--output=@OUTPUT@', '@INPUT@'],
    install: true,
    install_dir: get_option('datadir') / 'shop')
  test('tracepoints', tdfc,
    args: ['check', '--sources', meson.current_source_dir() / 'src',
           '--against', files('releases/shop-1.0.tdf'), inputs])
endif

executable('shop', 'src/main.c', 'src/warehouse.c', dependencies: tracepoints, install: true)
