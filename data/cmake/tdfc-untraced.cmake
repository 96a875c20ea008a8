# Stands in for the tdfc package where tracing is disabled, so that a project builds without tdfc.
# See tdfc-building(7).
#
# The target tdfc_untraced saves this file, and beside it a directory for each target. That holds the
# generated code, and an index with a line for each definition: its SHA-256, and its ut_M.c.

cmake_policy(VERSION 3.20...3.25)

function(_tdfc_require target property value)
    set_property(TARGET ${target} APPEND PROPERTY ${property} "${value}")
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
        set_property(TARGET ${target} APPEND PROPERTY INTERFACE_${property} "${value}")
    endif()
endfunction()

function(tdfc_add_modules target)
    cmake_parse_arguments(PARSE_ARGV 1 arg STATIC_RUNTIME "" OPTIONS)
    set(directory "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${target}")
    foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
        get_filename_component(file "${file}" ABSOLUTE)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
        file(SHA256 "${file}" digest)
        set(sources "")
        if(EXISTS "${directory}/index")
            file(STRINGS "${directory}/index" sources REGEX "^${digest} ")
        endif()
        if(NOT sources)
            message(FATAL_ERROR "${file} is not what the saved code was made from; "
                "install tdfc, and remove ${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
        endif()
        list(TRANSFORM sources REPLACE "^${digest} " "")
        list(TRANSFORM sources PREPEND "${directory}/")
        target_sources(${target} PRIVATE ${sources})
    endforeach()
    _tdfc_require(${target} INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${directory}>")
    _tdfc_require(${target} COMPILE_DEFINITIONS TDF_DISABLE_TRACING)
endfunction()

# These need tdfc, and a program that records nothing does not need them.
function(tdfc_add_catalog)
endfunction()
function(tdfc_add_test)
endfunction()
function(tdfc_add_untraced)
endfunction()
