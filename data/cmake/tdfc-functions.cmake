# The functions of the tdfc package. See tdfc-building(7).

cmake_policy(VERSION 3.20...3.25)

# The files that `file` is read from, itself first. A depfile would not do: CMake and ninja each
# parse it, and neither can read every name that they can build with.
function(_tdfc_inputs result file)
    set(inputs "${file}")
    if(NOT file MATCHES "\\.tdf$")
        execute_process(COMMAND "${TDFC_EXECUTABLE}" compile --list-inputs ${ARGN} "${file}"
            OUTPUT_VARIABLE lines OUTPUT_STRIP_TRAILING_WHITESPACE
            ERROR_VARIABLE errors RESULT_VARIABLE failed)
        if(failed)
            message(FATAL_ERROR "${TDFC_EXECUTABLE} cannot list what ${file} includes:\n${errors}")
        endif()
        string(REPLACE "\n" ";" inputs "${lines}")
    endif()
    set(${result} "${inputs}" PARENT_SCOPE)
endfunction()

function(_tdfc_module_name result file)
    execute_process(COMMAND "${TDFC_EXECUTABLE}" compile --print-modules ${ARGN} "${file}"
        OUTPUT_VARIABLE name OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_VARIABLE errors)
    if(NOT name MATCHES "^[A-Za-z0-9_]+$")
        message(FATAL_ERROR "${file} does not define one module:\n${errors}")
    endif()
    set(${result} ${name} PARENT_SCOPE)
endfunction()

# CMake allows no custom command in a directory whose path has a #. There tdfc runs whenever CMake
# does, which is after every edit to a definition.
function(_tdfc_run_now)
    execute_process(COMMAND "${TDFC_EXECUTABLE}" ${ARGN} RESULT_VARIABLE failed)
    if(failed)
        message(FATAL_ERROR "tdfc ${ARGV0} failed")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${TDFC_EXECUTABLE}")
endfunction()

# The catalog stands for the run, since tdfc leaves unchanged code alone.
function(_tdfc_compile file inputs directory module)
    set(stem "${directory}/ut_${module}")
    if(CMAKE_GENERATOR MATCHES "Makefiles")
        # Make would not notice a missing byproduct, and would touch a second output. So missing
        # code is first made empty, which puts the catalog out of date.
        foreach(code "${stem}.h" "${stem}.c")
            add_custom_command(OUTPUT "${code}" COMMAND "${CMAKE_COMMAND}" -E touch "${code}"
                COMMENT "" VERBATIM)
        endforeach()
        set(relation DEPENDS)
    else()
        set(relation BYPRODUCTS)
    endif()
    add_custom_command(OUTPUT "${stem}.dat"
        COMMAND "${TDFC_EXECUTABLE}" compile ${ARGN} -o "${directory}" "${file}"
        DEPENDS ${inputs} "${TDFC_EXECUTABLE}"
        ${relation} "${stem}.h" "${stem}.c"
        COMMENT "Compiling the tracepoints of ${module}"
        VERBATIM)
endfunction()

# A module's symbols are hidden, so only what links its objects can use its header. Properties are
# set directly because target_link_libraries() lets a target use only one of its two signatures.
function(_tdfc_require target property value)
    set_property(TARGET ${target} APPEND PROPERTY ${property} "${value}")
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
        set_property(TARGET ${target} APPEND PROPERTY INTERFACE_${property} "${value}")
    endif()
endfunction()

# tdfc_add_modules(<target> <file>... [STATIC_RUNTIME] [OPTIONS <option>...])
function(tdfc_add_modules target)
    cmake_parse_arguments(PARSE_ARGV 1 arg STATIC_RUNTIME "" OPTIONS)
    if(NOT arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "tdfc_add_modules: no definitions are given for ${target}")
    elseif(NOT CMAKE_C_COMPILER_LOADED)
        message(FATAL_ERROR "tdfc_add_modules: tdfc generates C; add C to the project's languages")
    endif()

    set(directory "${CMAKE_CURRENT_BINARY_DIR}/${target}.tdfc")
    file(MAKE_DIRECTORY "${directory}")
    foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
        get_filename_component(file "${file}" ABSOLUTE)
        _tdfc_module_name(module "${file}" ${arg_OPTIONS})
        _tdfc_inputs(inputs "${file}" ${arg_OPTIONS})
        # An edit can change the module's name and its includes.
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})

        set(step ${target}_ut_${module})
        set(stem "${directory}/ut_${module}")
        if(directory MATCHES "#")
            _tdfc_run_now(compile ${arg_OPTIONS} -o "${directory}" "${file}")
            set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${stem}.h" "${stem}.c")
        else()
            _tdfc_compile("${file}" "${inputs}" "${directory}" ${module} ${arg_OPTIONS})
            # All that needs the outputs waits for this one target, so that tdfc runs once.
            add_custom_target(${step} DEPENDS "${stem}.dat")
            add_dependencies(${target} ${step})
            set_source_files_properties("${stem}.c" TARGET_DIRECTORY ${target}
                PROPERTIES GENERATED ON)
        endif()
        target_sources(${target} PRIVATE "${stem}.c")
        set_property(TARGET ${target} APPEND PROPERTY TDFC_STEPS ${step})
        set_property(TARGET ${target} APPEND PROPERTY TDFC_FILES "${file}")
        set_property(TARGET ${target} APPEND PROPERTY TDFC_CATALOGS "${stem}.dat")
    endforeach()

    _tdfc_require(${target} INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${directory}>")
    if(TDF_DISABLE_TRACING)
        _tdfc_require(${target} COMPILE_DEFINITIONS TDF_DISABLE_TRACING)
    elseif(arg_STATIC_RUNTIME)
        _tdfc_require(${target} LINK_LIBRARIES tdfc::tdfrt_static)
    elseif(NOT "--target=omr" IN_LIST arg_OPTIONS)
        _tdfc_require(${target} LINK_LIBRARIES tdfc::tdfrt)
    endif()
endfunction()

function(_tdfc_collect result property)
    if(NOT ARGN)
        message(FATAL_ERROR "TARGETS must name the targets that have the modules")
    endif()
    set(all "")
    foreach(target IN LISTS ARGN)
        get_target_property(values ${target} ${property})
        if(NOT values)
            message(FATAL_ERROR "${target} has no modules; call tdfc_add_modules() first")
        endif()
        list(APPEND all ${values})
    endforeach()
    list(REMOVE_DUPLICATES all)
    set(${result} "${all}" PARENT_SCOPE)
endfunction()

# tdfc_add_catalog(<file> TARGETS <target>... [DESTINATION <directory>])
function(tdfc_add_catalog file)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" DESTINATION TARGETS)
    _tdfc_collect(catalogs TDFC_CATALOGS ${arg_TARGETS})
    _tdfc_collect(steps TDFC_STEPS ${arg_TARGETS})
    get_filename_component(output "${file}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    get_filename_component(directory "${output}" DIRECTORY)
    file(MAKE_DIRECTORY "${directory}")
    if(arg_DESTINATION)
        install(FILES "${output}" DESTINATION "${arg_DESTINATION}")
    endif()
    if(CMAKE_CURRENT_BINARY_DIR MATCHES "#")
        _tdfc_run_now(merge -o "${output}" ${catalogs})
        return()
    endif()
    add_custom_command(OUTPUT "${output}"
        COMMAND "${TDFC_EXECUTABLE}" merge -o "${output}" ${catalogs}
        DEPENDS ${catalogs}
        COMMENT "Merging the catalog ${file}"
        VERBATIM)
    string(MAKE_C_IDENTIFIER "tdfc_${file}" name)
    add_custom_target(${name} ALL DEPENDS "${output}")
    add_dependencies(${name} ${steps})
endfunction()

# tdfc_add_untraced(<directory> TARGETS <target>...)
# tdfc-untraced.cmake describes what the directory holds.
function(tdfc_add_untraced directory)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" TARGETS)
    _tdfc_collect(steps TDFC_STEPS ${arg_TARGETS})
    get_filename_component(directory "${directory}" ABSOLUTE)
    set(staged "${CMAKE_CURRENT_BINARY_DIR}/tdfc_untraced.tdfc")
    file(REMOVE_RECURSE "${staged}")
    configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tdfc-untraced.cmake" "${staged}/tdfc.cmake"
        COPYONLY)
    set(copies "")
    foreach(target IN LISTS arg_TARGETS)
        get_target_property(files ${target} TDFC_FILES)
        get_target_property(catalogs ${target} TDFC_CATALOGS)
        set(index "")
        foreach(file catalog IN ZIP_LISTS files catalogs)
            string(REGEX REPLACE "\\.dat$" "" stem "${catalog}")
            get_filename_component(name "${stem}" NAME)
            file(SHA256 "${file}" digest)
            string(APPEND index "${digest} ${name}.c\n")
            list(APPEND copies COMMAND "${CMAKE_COMMAND}" -E copy "${stem}.h" "${stem}.c"
                "${directory}/${target}")
        endforeach()
        file(WRITE "${staged}/${target}/index" "${index}")
    endforeach()
    if(CMAKE_CURRENT_BINARY_DIR MATCHES "#")
        return() # no target can be added, but the project's own still build
    endif()
    add_custom_target(tdfc_untraced
        COMMAND "${CMAKE_COMMAND}" -E copy_directory "${staged}" "${directory}" ${copies}
        COMMENT "Saving the code for builds without tdfc"
        VERBATIM)
    add_dependencies(tdfc_untraced ${steps})
endfunction()

# tdfc_add_test(<name> TARGETS <target>... [SOURCES <path>...] [AGAINST <release>...]
#               [OPTIONS <option>...])
function(tdfc_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "TARGETS;SOURCES;AGAINST;OPTIONS")
    _tdfc_collect(files TDFC_FILES ${arg_TARGETS})
    if(NOT arg_SOURCES)
        set(arg_SOURCES "${PROJECT_SOURCE_DIR}")
    endif()
    list(TRANSFORM arg_SOURCES PREPEND --sources=)
    list(TRANSFORM arg_AGAINST PREPEND --against=)
    add_test(NAME "${name}"
        COMMAND "${TDFC_EXECUTABLE}" check ${arg_OPTIONS} ${arg_SOURCES} ${arg_AGAINST} ${files}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()
