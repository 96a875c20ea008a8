"""A project's release builds without tracing on a machine that has nothing of tdfc."""

import functools
import shutil

import support

from . import fixture

STRICT = "-Wall -Wextra -Wpedantic -Werror"
DEFINITIONS = """
    Executable=all
    Defaults NoEnv
    Enum=Item Values=tea,jam
    Flags=Mode Values=read:1,write:2
    TraceEvent=Trc_All_item Stack Args=item:Item,mode:Mode,name Template="%d %x %s"
    TraceSpan=Trc_All_visit Args=id:key Template="visit %d"
    TraceAssert=Assert_All_true Assert="(P1)"
"""
EVENTS = '<Metadata><Event name="Sale" label="Sale"><Field type="int" name="price"/></Event></Metadata>'
# Each variable and parameter serves only a tracepoint.
CALLS = """
    #include "ut_all.h"
    #include "ut_sales.h"

    static void visit(int id, const char *name, int price)
    {
        int is_sound = id > 0;
        TdfrtSpan span = Trc_All_visit_begin();
        Trc_All_item(all_Item_jam, all_Mode_read | all_Mode_write, name);
        Assert_All_true(is_sound);
        Trc_All_visit(span, id);
    #ifdef __cplusplus
        Trc_All_visit_scope(id);
        EventSale event;
        event.set_price(price);
        event.commit();
    #else
        sales_Sale event;
        sales_Sale_begin(&event);
        event.price = price;
        sales_Sale_commit(&event);
    #endif
    }

    int main(void)
    {
        visit(0, "tea", 3);
        return all_Item_jam - 1;
    }
"""


@functools.cache
def bare_machine():
    path = fixture.path_without("tdfc", "pkg-config", "pkgconf")
    return {"PATH": path, "PKG_CONFIG_PATH": "", "ACLOCAL_PATH": "", "LD_LIBRARY_PATH": ""}


class Untraced(fixture.InstalledCase):
    def bare(self, *command, **options):
        return self.output(*command, env=bare_machine() | {"CFLAGS": STRICT}, **options)

    def example(self, name):
        return shutil.copytree(fixture.tarball_source() / "examples" / name, self.dir / "checkout")

    def unpack(self, tarball):
        self.output("tar", "xf", tarball)
        return self.dir / "shop-1.1"

    def assert_untraced(self, program):
        self.assertNotIn("tdfrt", self.output("readelf", "-ds", program))
        self.bare(program, 4, 9)  # with tracing, an assertion fails

    def reword(self, release):
        path = release / "src/warehouse.tdf"
        path.write_text(path.read_text().replace("took", "sent"))

    @support.needs("autoreconf", "pkg-config")
    def test_autotools(self):
        self.output(fixture.autotools_example() / "configure")
        self.output("make", "dist")
        self.output("make", "distclean")
        release = self.unpack("shop-1.1.tar.gz")

        self.assertIn("use --disable-tracing", self.bare("./configure", cwd=release, fails=True))
        self.bare("./configure", "--disable-tracing", cwd=release)
        for goal in "all", "clean", "distcheck", "check", "--question":
            self.bare("make", "-j8", goal, cwd=release)
        self.assert_untraced(release / "shop")

        self.reword(release)
        self.assertIn("warehouse.tdf: error: tdfc is needed", self.bare("make", cwd=release, fails=True))
        self.output("./configure", cwd=release)
        self.output("make", "clean", cwd=release)
        self.output("make", "-j8", cwd=release)
        self.assert_crash_decodes(release / "shop.dat", release / "shop", goods="sent tea")

    @support.needs("cmake")
    def test_cmake(self):
        checkout = self.example("cmake")
        self.output("cmake", "-S", checkout, "-B", "maker")
        self.output("cmake", "--build", "maker", "--target", "tdfc_untraced")
        release = checkout.rename(self.dir / "release [1]")

        self.bare("cmake", "-S", release, "-B", "bare", "-DTDF_DISABLE_TRACING=ON")
        self.bare("cmake", "--build", "bare")
        self.assert_untraced(self.dir / "bare/shop")

        self.reword(release)
        self.assertIn("warehouse.tdf", self.bare("cmake", "bare", fails=True))
        self.output("cmake", "-S", release, "-B", "traced")
        self.output("cmake", "--build", "traced")
        self.output("ctest", "--output-on-failure", cwd=self.dir / "traced")
        self.assert_crash_decodes("traced/shop.dat", "traced/shop", goods="sent tea")

    @support.needs("meson", "ninja", "git")
    def test_meson(self):
        checkout = self.example("meson")
        fixture.commit_all(checkout)
        self.output("meson", "setup", "maker", checkout)
        self.output("meson", "dist", "-C", "maker", "--no-tests", "--formats=gztar")
        release = self.unpack("maker/meson-dist/shop-1.1.tar.gz")

        self.bare("meson", "setup", "bare", release, "-Dtracing=false")
        self.bare("ninja", "-C", "bare")
        self.assert_untraced(self.dir / "bare/shop")

        self.reword(release)
        self.output("meson", "setup", "traced", release)
        self.output("ninja", "-C", "traced")
        self.assert_crash_decodes("traced/shop.dat", "traced/shop", goods="sent tea")

    @support.needs("g++", "clang", "clang++")
    def test_every_kind_of_call_needs_only_the_headers(self):
        self.write("main.c", CALLS)
        self.output("tdfc", "compile", self.write("all.tdf", DEFINITIONS), self.write("sales.xml", EVENTS))
        for compiler, language in ("gcc", "c"), ("clang", "c"), ("g++", "c++"), ("clang++", "c++"):
            for flags in ["-O0", f"-std={language}11"], ["-O2", "-DTDF_USDT"]:
                with self.subTest(compiler=compiler, flags=flags):
                    flags += [*STRICT.split(), "-DTDF_DISABLE_TRACING", "-MD", "-MF", "read"]
                    self.bare(compiler, *flags, "-x", language, "main.c")
                    self.assertNotRegex((self.dir / "read").read_text(), r"tdfrt\.h|sdt\.h")
                    self.bare("./a.out")
