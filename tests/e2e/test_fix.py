"""tdfc check --fix and --prefix-of."""

import random
import resource
import signal
import unittest

from findings import CheckCase, event, tdf

A, B, C, N = event("a", "a %d"), event("b", "b %p"), event("c", "c %s"), event("n", "n %f")


def retired(line: str) -> str:
    return line.replace(" ", " Obsolete ", 1)


# The lines before and after mending, with a release of A, B and C.
MENDS = [
    ([A, "// why", N + " // new", B, C], [A, B, C, "// why", N + " // new"]),
    (["// heading", N, A, B, C], ["// heading", A, B, C, N]),
    ([B, C, A], [A, B, C]),
    ([N, A, event("o"), B], [A, B, retired(C), N, event("o")]),
    ([C, B, A], [A, B, C]),
    (["// none"], ["// none", retired(A), retired(B), retired(C)]),
    ([A, "", "// " + B, C], [A, "", retired(B), C]),
    ([A, B, event("c", "%d")], [A, B, retired(C), event("c", "%d")]),
    ([A, "TraceEvent=b Obsolete", C], [A, retired(B), C]),
    ([A, N.replace("Event", "Evnt"), B.replace("plate", "palte"), C], [A, B, C, N]),
    (
        [A, "Defaults Level=4", N, "Defaults", B, C],
        [A, "Defaults Level=4", "Defaults", B, C, N.replace(" ", " Level=4 ", 1)],
    ),
    (
        [A, N, "Defaults Test", B, C],
        [A, "Defaults Test", B, C, "Defaults", N, "Defaults Test"],
    ),
]


class Fix(CheckCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("old.tdf", tdf(A, B, C))

    def fix(self, text: str, *options: str, status: int = 0) -> str:
        """The mended text, which a second run must leave alone."""
        path = self.write("m.tdf", text.encode())
        self.tdfc("check", "--fix", *options, "m.tdf", status=status)
        mended = path.read_bytes()
        self.tdfc("check", "--fix", *options, "m.tdf", status=status)
        self.assertEqual(path.read_bytes(), mended)
        return mended.decode()

    def test_mends_keep_the_form_of_the_file(self) -> None:
        for before, after in MENDS:
            for form in (str, lambda text: "\ufeff" + text.replace("\n", "\r\n")[:-2]):
                with self.subTest(before=before):
                    mended = self.fix(form(tdf(*before)), "--against=old.tdf")
                    self.assertEqual(mended, form(tdf(*after)))

    def test_edits_are_shown_as_a_diff(self) -> None:
        self.write("m.tdf", tdf(A, N, B, C))
        said = self.tdfc("check", "--against=old.tdf", "m.tdf", status=1).stderr
        self.assertIn(f"    3 - {N}\n    6 + {N}\n", said)

    def test_lines_are_made_up_from_catalogs_and_without_lost_types(self) -> None:
        typed = event("t", '\\"%d\\" %d', "Args=x:E,y:errno")
        self.write("old.tdf", tdf("Enum=E Values=p", typed, 'TraceAssert=s Assert="P1"', A))
        self.tdfc("merge", "-o", "binary.dat", "old.tdf")
        self.tdfc("merge", "--format=text", "-o", "text.dat", "old.tdf")
        for release in ("old.tdf", "binary.dat", "text.dat"):
            mended = self.fix(tdf(A), f"--against={release}")
            self.assertEqual("Args=x,y:errno" in mended, release != "text.dat", mended)

    def test_only_clear_misspellings_are_mended(self) -> None:
        typed = tdf("Enum=E Values=p", event("a", "%d", "Args=e:errno"))
        slips = typed.replace("cutable", "cutabel").replace("rrno", "rno").replace("ues", "ue")
        self.assertEqual(self.fix(slips), typed)
        for line in (event("a", "", "NEnv"), "#" + A, "Default values follow"):
            self.assertEqual(self.fix(tdf(line), status=1), tdf(line))

    def test_accepted_and_silenced_findings_stay(self) -> None:
        text = tdf(A, N, B, C)
        self.assertEqual(self.fix(text, "--against=old.tdf", "-Wno-tracepoint-inserted"), text)
        self.tdfc("check", "--against=old.tdf", "--write-baseline=accepted", "m.tdf")
        self.assertEqual(self.fix(text, "--against=old.tdf", "--baseline=accepted"), text)

    def test_contradicting_releases_change_nothing(self) -> None:
        self.write("other.tdf", tdf(B, A, C))
        text = tdf(A, B, C)
        self.assertEqual(self.fix(text, "--against=old.tdf", "--against=other.tdf", status=1), text)

    def test_links_and_modes_stay_and_pipes_are_not_written(self) -> None:
        real = self.write("real/m.tdf", tdf(B, A, C))
        real.chmod(0o640)
        (self.dir / "m.tdf").symlink_to(real)
        done = self.tdfc("check", "--fix", "--against=/dev/stdin", "m.tdf", input=tdf(A, B, C))
        self.assertIn("mended m.tdf:", done.stderr)
        self.assertEqual((real.read_text(), real.stat().st_mode & 0o777), (tdf(A, B, C), 0o640))
        done = self.tdfc(
            "check", "--fix", "--against=old.tdf", "/dev/stdin", input=tdf(B, A, C), status=1
        )
        self.assertIn("not a regular file", done.stderr)

    def test_a_file_that_may_be_a_release_is_left(self) -> None:
        text = tdf(A, N, B, C)
        paths = self.write("m.tdf", text), self.write("copy.tdf", text)
        said = self.tdfc("check", "--fix", "--against=old.tdf", *paths, status=1).stderr
        self.assertIn("another checked file defines its module", said)
        self.assertEqual([path.read_text() for path in paths], [text, text])
        text = tdf(A.replace("plate", "palte"))
        self.write("m.tdf", text)
        said = self.tdfc("check", "--fix", "--against=m.tdf", "m.tdf", status=1).stderr
        self.assertIn("it is a release", said)
        self.assertEqual(paths[0].read_text(), text)

    def test_no_file_is_mended_unless_all_can_be(self) -> None:
        def cap() -> None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        slip = A.replace("plate", "palte")
        texts = {"a.tdf": tdf(slip, module="a"), "z.tdf": tdf(slip, "// " + "long " * 400, module="z")}
        for name, text in texts.items():
            self.write(f"tree/{name}", text)
        said = self.tdfc("check", "--fix", "tree", status=2, preexec_fn=cap).stderr
        self.assertIn("z.tdf: File too large", said)
        self.assertEqual({path.name: path.read_text() for path in (self.dir / "tree").iterdir()}, texts)

    def test_random_changes_are_mended_and_keep_every_live_line(self) -> None:
        chance = random.Random(1)
        for _ in range(100):
            old = [event(f"t{i}", f"t{i} " + chance.choice(("%d", "%s"))) for i in range(8)]
            new = list(old)
            for step in range(chance.randint(1, 5)):
                line = new.pop(at := chance.randrange(len(new)))
                change = chance.choice(("insert", "move", "remove", "comment", "arguments"))
                if change == "insert":
                    new[at:at] = [event(f"n{step}", "%d"), line]
                elif change == "move":
                    new.insert(chance.randint(0, len(new)), line)
                elif change != "remove":
                    new.insert(at, "//" + line if change == "comment" else line[:-1] + ' %p"')
            end = chance.choice(("\n", "\r\n"))
            self.write("old.tdf", tdf(*old))
            with self.subTest(old=old, new=new):
                text = tdf(*new).replace("\n", end)
                lines = self.fix(text, "--against=old.tdf").split(end)[1:-1]
                self.assertCountEqual(
                    [line for line in lines if line[0] == "T" and "Obsolete" not in line],
                    [line for line in new if line[0] == "T"],
                )

    def test_backports_get_placeholders_and_later_replace_them(self) -> None:
        for before, after in [
            ([A], [A]),
            ([A, C], [A, retired(B), C]),
            ([A, C, B], [A, B, C]),
            ([A, retired(B), C, B], [A, B, C]),
        ]:
            self.assertEqual(self.fix(tdf(*before), "--prefix-of=old.tdf"), tdf(*after))

    def test_the_newer_branch_may_mend_a_spelling(self) -> None:
        self.write("newer.tdf", tdf(event("set_unnamed", "unnamed %p"), B))
        self.write("m.tdf", tdf(event("set_unamed", "unamed %p")))
        self.assertEqual(self.check("--prefix-of=newer.tdf", "m.tdf"), [])

    def test_faults_of_backports_are_named(self) -> None:
        for line, wanted in [
            (C, "backport-misnumbered 3"),
            (event("n", "n %p"), "backport-unknown 3"),
            (event("b", "%d"), "backport-arguments 3"),
        ]:
            self.write("m.tdf", tdf(A, line))
            self.assert_finds(self.check("--prefix-of=old.tdf", "m.tdf"), wanted)


if __name__ == "__main__":
    unittest.main()
