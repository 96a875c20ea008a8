/* The parts of the macros that only C++ has. It prints how often it allocated while tracing. */
#include "ut_typed.h"

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace
{

int allocations;

template <class T> struct Counting : std::allocator<T> {
    template <class U> struct rebind {
        using other = Counting<U>;
    };
    T *allocate(size_t count)
    {
        allocations++;
        return std::allocator<T>::allocate(count);
    }
};

using Text = std::basic_string<char, std::char_traits<char>, Counting<char>>;

template <class Id> void serve(Id id)
{
    Trc_request_scope(id);
    Trc_visit_scope(nullptr, std::string("inner ") + "visit");
    id += 10;
    if (id == 12)
        throw std::runtime_error("refused");
}

} // namespace

int main()
{
    const Text name(40, 'n');
    const std::string_view view("a view, not the rest", 6);
    const std::vector<unsigned char> packet = {1, 0, 2};
    allocations = 0;
    Trc_text(name, 100, view, view);
    Trc_text(std::string_view(), view.size(), view.data(), std::string("temporary"));
    Trc_packet(packet.size(), packet);
    std::printf("%d\n", allocations);
    try {
        serve(1);
        serve(2);
    } catch (const std::runtime_error &) {
        return 0;
    }
    return 1;
}
