/* Fuzzes `tdfc control`, which changes the file as well as reading it. */
#include "decode/control/control.h"
#include "base/escape.h"
#include "fuzz.h"

void fuzz_control(Arena *arena, const uint8_t *data, size_t size)
{
    const char *path = as_file(data, size);
    Control control = {.arena = arena};
    control_file(&control, path);
    review_control(&control);
    control.selection = "all@1ms,!dsek,desk{detial}";
    control_file(&control, path);
    review_control(&control);
    Buffer out = {0};
    show_as_text(&control, &out);
    show_as_json(&control, &out);
    require(is_utf8(buffer_string(&out), out.length), "what is shown is text");
    buffer_free(&out);
}
