"""`tdfc check` in a maintainer's day: revisions, context, exclusions, baselines, SARIF and hooks."""

import json
import os
import shutil
import unittest

from findings import CheckCase, event, tdf, xml
from support import BUILD, SOURCE, needs

A, B, C = event("Trc_M_a", "%d"), event("Trc_M_b", "%s"), event("Trc_M_c")
GIT = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}


class GitCase(CheckCase):
    def git(self, *words, where="."):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return self.run_program("git", "-C", where, *identity, *words, env=GIT).stdout

    def commit(self, where="."):
        for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "state"]):
            self.git(*words, where=where)


@needs("git")
class Revisions(GitCase):
    def setUp(self):
        super().setUp()
        self.write("a dir/m.tdf", tdf(A, B))
        self.write("n.tdf", tdf(event("Trc_N_a"), module="n"))
        self.commit()
        self.git("branch", "release/1")

    def test_every_module_is_held_against_its_past(self):
        self.assertEqual(self.check("--against=git:HEAD", "."), [])
        self.write("a dir/m.tdf", tdf(A, C, B))
        self.write("n.tdf", tdf(event("Trc_N_a", "%d"), module="n"))
        found = self.check("--against=git:release/1", ".")
        self.assert_finds(found, "tracepoint-inserted 3, arguments-changed 2")
        self.assertEqual(found[1]["notes"][0]["file"], "release/1:./n.tdf")
        hook = {"GIT_DIR": ".git"}
        self.assertEqual(len(self.check("--against=git:HEAD", "a dir/m.tdf", env=hook)), 1)
        self.assertEqual(len(self.check("--against=git:HEAD", "..", cwd=self.dir / "a dir")), 2)

    def test_an_accepted_change_is_stale_only_against_a_release(self):
        self.write("n.tdf", tdf(event("Trc_N_a", "%d"), module="n"))
        self.tdfc("check", "--write-baseline=accepted", "--against=git:HEAD", ".")
        self.assertEqual(self.check("--baseline=accepted", "."), [])
        self.commit()
        self.assert_finds(self.check("--baseline=accepted", "--against=git:HEAD", "."), "stale-baseline 2")

    def test_mending_a_tree_against_a_revision(self):
        self.write("a dir/m.tdf", tdf(A, C, B))
        broken = self.write("n.tdf", tdf(event("Trc_N_a", "%d"), module="n")).read_text()
        self.tdfc("check", "--fix", "--against=git:HEAD", "--context=n.tdf", ".")
        self.assertEqual((self.dir / "a dir/m.tdf").read_text(), tdf(A, B, C))
        self.assertEqual((self.dir / "n.tdf").read_text(), broken)

    def test_a_backport_gets_the_number_of_the_newer_branch(self):
        self.write("a dir/m.tdf", tdf(A, B, event("Trc_M_between"), C))
        self.commit()
        self.git("tag", "newer")
        self.git("checkout", "-q", "release/1")
        self.write("a dir/m.tdf", tdf(A, B, C))
        options = ["--against=git:HEAD", "--prefix-of=git:newer", "."]
        self.assert_finds(self.check(*options), "backport-misnumbered 4")
        self.tdfc("check", "--fix", *options)
        self.assertRegex(self.tdfc("list", "a dir/m.tdf").stdout, r"m\.3 .* Trc_M_c ")

    def test_a_new_file_is_no_error(self):
        self.write("new/o.tdf", tdf(C, module="o"))
        for operand in (".", "new", "new/o.tdf"):
            self.assertEqual(self.check("--against=git:HEAD", operand), [])

    def test_a_moved_file_keeps_its_past(self):
        (self.dir / "a dir/m.tdf").unlink()
        self.write("else/where.tdf", tdf(A, C, B))
        for operand in (".", "else/where.tdf"):
            self.assert_finds(self.check("--against=git:HEAD", operand), "tracepoint-inserted 3")

    def test_a_module_that_is_gone_or_renamed(self):
        self.write("n.tdf", tdf(event("Trc_N_a"), module="renamed"))
        self.assert_finds(self.check("--against=git:HEAD", "n.tdf"), "unrelated-release 1")
        (self.dir / "n.tdf").unlink()
        self.assert_finds(self.check("--against=git:HEAD", "."), "module-removed 1")
        self.assertEqual(self.check("--against=git:HEAD", "--exclude=n.tdf", "."), [])

    def test_includes_come_from_the_revision_too(self):
        field = '<Event name="E"><Field name="f" type="%s"/></Event>'
        self.write("x/vm.xml", xml('<include href="part.inc"/>'))
        self.write("x/part.inc", field % "int")
        self.commit()
        self.write("x/part.inc", field % "long")
        self.assert_finds(self.check("--against=git:HEAD", "x/vm.xml"), "arguments-changed 1")

    def test_what_git_cannot_give_is_a_failure(self):
        for revision in ("nowhere", "--output=stolen", ""):
            done = self.tdfc("check", f"--against=git:{revision}", ".", status=2)
            self.assertEqual(done.stderr.count(f"cannot read revision '{revision}'"), 1)
        done = self.tdfc("check", "--against=git:HEAD", ".", env={"PATH": "/none"}, status=2)
        self.assertIn("cannot run git", done.stderr)


class Scope(CheckCase):
    def setUp(self):
        super().setUp()
        self.write("vm/m.tdf", tdf(A, B, C))
        self.write("vm/edited.c", "Trc_M_a(); Trc_M_shared(1); Trc_M_wrapper();")
        self.write("vm/other.c", 'Trc_M_b("b");')
        faulty = event("Trc_L_x", "%q"), event("Trc_L_unused")
        self.write("vm/lib/l.tdf", tdf(event("Trc_M_shared", "%d"), *faulty, module="l"))
        self.write("vm/lib/l.h", "#define Trc_M_wrapper() Trc_M_c()\nTrc_M_shared();")

    def names(self, *arguments):
        return [(f["check"], f["file"]) for f in self.check(*arguments)]

    def test_context_supplies_and_is_not_reported_on(self):
        wrong = [("argument-count", "vm/edited.c")]
        self.assertEqual(len(self.names("--sources=vm", "--exclude=lib", "vm")), 4)
        for arguments in (
            ["--sources=vm", "--context=vm/lib", "vm"],
            ["--sources=vm", f"--context={self.dir}/vm/lib/", "vm/m.tdf"],
            ["--sources=vm", "--context=vm/lib/l.tdf", "--context=vm/lib/l.h", "vm"],
            ["--sources=vm/edited.c", "--context=vm"],
            ["--sources=vm/edited.c", "--context=.", "vm/m.tdf"],
        ):
            self.assertEqual(self.names(*arguments), wrong, arguments)
        self.tdfc("check", "--context=vm", status=2)
        self.tdfc("check", "--context=missing", "vm", status=2)

    def test_one_file_of_a_tree_shows_nothing_to_be_unused(self):
        self.assertEqual(self.names("--sources=vm/other.c", "vm/m.tdf"), [])
        (self.dir / "vm/edited.c").unlink()
        self.assertEqual(len(self.names("--sources=vm/other.c", "vm/m.tdf")), 2)

    def test_patterns(self):
        for pattern in ("lib", "lib/", "vm/lib", "./vm/l*", "**/lib/**", "l.*", f"{self.dir}/vm/lib"):
            for operand in ("vm", self.dir / "vm"):
                self.assertEqual(self.names(f"--exclude={pattern}", operand), [], pattern)
        for pattern in ("li", "ib", "m/lib", self.dir.name):
            self.assertEqual(len(self.names(f"--exclude={pattern}", self.dir / "vm")), 1, pattern)
        self.assertEqual(self.names("--exclude=lib", "vm/lib/l.tdf"), [])

    def test_only_a_line_that_could_have_matched_is_stale(self):
        everything = ["--sources=vm", "--context=vm/lib", "vm"]
        self.write("vm/twice.c", "Trc_M_a(); Trc_M_a();")
        self.write("vm/gone away.c", "Trc_M_a();")
        self.tdfc("check", "--write-baseline=accepted", *everything)
        self.assertEqual(self.check("--baseline=accepted", *everything), [])
        self.assertEqual(self.check("--baseline=accepted", "vm/m.tdf"), [])
        self.write("vm/twice.c", "Trc_M_a();")
        self.assertEqual(self.check("--baseline=accepted", "--sources=vm/other.c", "--context=vm"), [])
        (self.dir / "vm/gone away.c").unlink()
        found = self.check("--baseline=accepted", *everything)
        self.assert_finds(found, "stale-baseline 3, stale-baseline 5")


class Sarif(CheckCase):
    def run_of(self, *arguments):
        return json.loads(self.tdfc("check", "--format=sarif", *arguments, status=1).stdout)["runs"][0]

    def test_what_github_requires(self):
        self.write("empty.tdf", "")
        self.write("m.tdf", tdf(event("a", "%q %q")))
        run = self.run_of(".")
        for rule in run["tool"]["driver"]["rules"]:
            self.assertIn(rule["shortDescription"]["text"], rule["fullDescription"]["text"])
            self.assertIn(f"-Wno-{rule['id']}", rule["help"]["text"])
        regions = [r["locations"][0]["physicalLocation"]["region"] for r in run["results"]]
        self.assertEqual([region["startLine"] for region in regions], [1, 2, 2])

        def prints(results):
            return [result["partialFingerprints"]["primaryLocationLineHash"] for result in results]

        self.assertEqual(len(set(prints(run["results"]))), 3)
        self.write("m.tdf", "// lower now\n" + tdf(event("a", "%q %q")))
        self.assertEqual(prints(self.run_of(".")["results"]), prints(run["results"]))

    def test_fixes_and_edits_make_what_fix_makes(self):
        def applied(text, edits):
            for offset, length, inserted in sorted(edits, key=lambda edit: edit[0])[::-1]:
                text = text[:offset] + inserted + text[offset + length :]
            return text

        self.write("old.tdf", tdf(A, B, C))
        text = "// é𝄞\n" + tdf(A, event("Trc_M_new", "ü"), event("Trc_M_b", "%d"), C)
        path = self.write("m.tdf", text.encode())
        options = ["--against=old.tdf", "m.tdf"]
        edits = [
            (edit["offset"], edit["length"], edit["text"].encode())
            for found in self.check(*options)
            for edit in found["edits"]
        ]
        starts = [0] + [at + 1 for at, letter in enumerate(text) if letter == "\n"]
        replacements = []
        for result in self.run_of(*options)["results"]:
            for change in result["fixes"][0]["artifactChanges"][0]["replacements"]:
                region = change["deletedRegion"]
                begin, end = (starts[region[f"{e}Line"] - 1] + region[f"{e}Column"] - 1 for e in ("start", "end"))
                replacements.append((begin, end - begin, change["insertedContent"]["text"]))
        self.tdfc("check", "--fix", *options)
        for made in (applied(text.encode(), edits).decode(), applied(text, replacements)):
            self.assertEqual(sorted(made.splitlines()), sorted(path.read_text("utf-8").splitlines()))
            self.write("m.tdf", made.encode())
            self.assertEqual(self.check(*options), [])

    def test_errors_outlast_the_limit(self):
        warned = [event(f"a{n}", "", "Explicit") for n in range(25010)]
        self.write("m.tdf", tdf(*warned, event("last", "%q")))
        run = self.run_of("m.tdf")
        self.assertEqual((len(run["results"]), run["results"][-1]["level"]), (25000, "error"))
        (notice,) = run["invocations"][0]["toolExecutionNotifications"]
        self.assertIn("11 more findings", notice["message"]["text"])


@needs("git", "pre-commit")
class PreCommit(GitCase):
    def test_the_default_hook_on_the_example(self):
        self.write("hooks/.pre-commit-hooks.yaml", (SOURCE / ".pre-commit-hooks.yaml").read_bytes())
        self.commit("hooks")
        shutil.copytree(SOURCE / "examples/autotools", self.dir / "shop", copy_function=shutil.copyfile)
        revision = self.git("rev-parse", "HEAD", where="hooks").strip()
        self.write("shop/.pre-commit-config.yaml", f"""
            repos:
              - repo: {self.dir}/hooks
                rev: {revision}
                hooks:
                  - id: tdfc-check
        """)  # fmt: skip
        self.commit("shop")
        path = f"{BUILD}:{os.environ['PATH']}"
        settings = {"cwd": self.dir / "shop", "env": {**GIT, "PATH": path, "PRE_COMMIT_HOME": str(self.dir / "home")}}
        self.assertIn("Passed", self.run_program("pre-commit", "run", "-a", **settings).stdout)
        self.run_program("pre-commit", "run", "--files", "releases/shop-1.0.tdf", **settings)
        self.write("shop/src/shop.tdf", tdf(event("a", "%q")))
        done = self.run_program("pre-commit", "run", "-a", status=1, **settings)
        self.assertIn("[bad-specifier]", done.stdout)


if __name__ == "__main__":
    unittest.main()
