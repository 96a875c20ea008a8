"""What must hold for the example project under every build system."""

import shlex
import time

EVENTS = """
    <Metadata><xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="a b.xml"/></Metadata>
"""
INCLUDED = """
    <Metadata><Event name="Sale" label="Sale"><Field type="int" name="price"/></Event></Metadata>
"""


class Project:
    """For a Case that has `source`, `binary`, configure(), build(), check() and add_events()."""

    def counting_tdfc(self):
        """A tdfc, under a path with a blank, that notes each run that generates something."""
        self.runs = self.write("runs", "")
        script = f"""
            #!/bin/sh
            case "$*" in
            *--print-modules* | *--list-inputs* | --version) ;;
            *) echo "$1" >>{shlex.quote(str(self.runs))} ;;
            esac
            exec {shlex.quote(str(self.prefix() / "bin/tdfc"))} "$@"
        """
        program = self.write("my tools/tdfc", script)
        program.chmod(0o755)
        return program

    def objects(self):
        return {path: path.stat().st_mtime_ns for path in self.binary.rglob("*.o")}

    def stem_of(self, object_file):
        return object_file.name.split(".")[0]

    def rebuild(self):
        """Returns tdfc's runs, and the stems of the objects that were compiled."""
        self.runs.write_text("")
        before = self.objects()
        self.build()
        changed = [path for path, stamp in self.objects().items() if before.get(path) != stamp]
        return self.runs.read_text().split(), sorted(map(self.stem_of, changed))

    def edit(self, name, old, new):
        time.sleep(0.02)  # file times are as coarse as the kernel's tick
        path = self.source / name
        self.assertIn(old, path.read_text())
        path.write_text(path.read_text().replace(old, new))

    def test_each_change_does_just_what_it_needs(self):
        self.add_events()
        self.write(self.source / "src/sales.xml", EVENTS)
        self.write(self.source / "src/a b.xml", INCLUDED)
        self.configure(self.counting_tdfc())
        catalog, shop = self.binary / "shop.dat", self.binary / "shop"
        one_module, nothing = ["compile", "merge"], ([], [])

        self.assertEqual(self.rebuild()[0], ["compile"] * 3 + ["merge"])
        self.assertEqual(self.rebuild(), nothing)
        self.assert_crash_decodes(catalog, shop)

        self.edit("src/warehouse.tdf", "took", "shipped")
        self.assertEqual(self.rebuild(), (one_module, ["ut_stock"]))
        self.assertEqual(self.rebuild(), nothing)
        self.assert_crash_decodes(catalog, shop, goods="shipped tea")
        self.assert_crash_decodes(shop, shop, goods="shipped tea")

        self.edit("src/a b.xml", "price", "amount")
        self.assertEqual(self.rebuild(), (one_module, ["ut_sales"]))

        added = 'TraceEvent=Trc_Shop_New NoEnv Overhead=1 Level=1 Template="new"\n'
        self.edit("src/shop.tdf", 'orders"\n', 'orders"\n' + added)
        self.assertEqual(self.rebuild(), (one_module, ["main", "ut_shop"]))

        for name, users in [
            ("ut_stock.h", ["ut_stock", "warehouse"]),
            ("ut_stock.c", ["ut_stock"]),
            ("ut_stock.dat", []),
        ]:
            next(self.binary.rglob(name)).unlink()
            self.assertEqual(self.rebuild(), (one_module, users), name)
            self.assertEqual(self.rebuild(), nothing, name)

        self.edit("src/shop.tdf", "%d orders", "%n orders")
        for _ in range(2):
            self.assertRegex(self.build(fails=True), r"shop\.tdf:\d+:\d+: error")
        self.edit("src/shop.tdf", "%n orders", "%d orders")

        self.check()
        self.edit("src/main.c", "Closed(argc - 1)", "Closed()")
        self.edit("releases/shop-1.0.tdf", "%ld", "%s")
        findings = self.check(fails=True)
        self.assertRegex(findings, r"main\.c:\d+:\d+: error")
        self.assertRegex(findings, r"shop\.tdf:\d+:\d+: error")

        self.build("clean")
        for pattern in "ut_*.[ch]", "ut_*.dat", "shop.dat":
            self.assertEqual(list(self.binary.rglob(pattern)), [])

    def assert_untraced(self, program):
        self.assertNotIn("tdfrt", self.output("readelf", "-ds", program))
        self.output(program, 4, 9, env={"TDF_TRACE": "all"})
        self.assertEqual(list(self.dir.glob("*.trace")), [])
