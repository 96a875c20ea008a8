"""Forked, threaded writers are killed at random moments, and every finished record is found.

TDFC_KILL_ROUNDS sets the number of rounds. A round's number seeds it and chooses its kind.
"""

import os
import shutil
import signal
import struct
import unittest
from collections import Counter, defaultdict

from support import SOURCE, Case

PROGRAMS = SOURCE / "tests" / "programs"
ROUNDS = int(os.environ.get("TDFC_KILL_ROUNDS", 64))


def text_of(who, step):
    return chr(ord("a") + (step + who) % 26) * ((step * 37 + who * 101) % 600)


class KillTest(Case):
    def play(self, seed, together, wraps, sandboxed):
        """Return each writer's (pid, records begun, records finished), and the decoded trace."""
        settings = {
            "TDF_TRACE": "all",
            "TDF_TRACE_DIR": "traces",
            # Both threads of a worker may take a slot as they join, and none must be reused.
            "TDF_TRACE_SIZE": "192K" if wraps else "1M",
            "TDF_TRACE_SANDBOX": str(sandboxed),
        }
        shutil.rmtree(self.dir / "traces", ignore_errors=True)
        # This returns when the last process has closed its output, and so has stopped writing.
        how, status = ("together", -signal.SIGKILL) if together else ("singly", 0)
        self.run_program("./program", seed, how, env=settings, status=status, start_new_session=True)
        progress = list(struct.iter_unpack("3I", (self.dir / "progress").read_bytes()))
        return progress, self.tdfc_json("decode", "--catalog=ut_service.dat", "traces")

    def check(self, progress, entries, together, wraps):
        self.assertLessEqual({e["type"] for e in entries}, {"tracepoint", "overwritten", "end"})
        steps, accounted = defaultdict(list), Counter()
        for entry in entries:
            if entry["type"] == "tracepoint":
                who, step, text = entry["args"].values()
                self.assertEqual((entry["pid"], text), (progress[who][0], text_of(who, step)))
                steps[who].append(step)
                accounted[entry["pid"]] += 1
            elif entry["type"] == "end":
                self.assertEqual(entry["dropped"], 0)
                self.assertTrue(wraps or not entry["overwritten"])
                accounted[entry["pid"]] += entry["overwritten"]

        for who, (pid, begun, finished) in enumerate(progress):
            found = steps[who]
            self.assertEqual(found, sorted(set(found)) if wraps else list(range(len(found))))
            # Once a process is dead, those that live on may overwrite all that it wrote.
            if together or not wraps:
                self.assertIn(found[-1] + 1 if found else 0, (finished, begun), f"writer {who}")
            siblings = [writer for writer in progress if writer[0] == pid]
            _, most, least = map(sum, zip(*siblings))
            self.assertIn(accounted[pid], range(least, most + 1), f"writer {who}'s process")

    def test_every_finished_record_is_found(self):
        self.tdfc("compile", PROGRAMS / "service.tdf")
        self.build_native("-D_GNU_SOURCE", PROGRAMS / "service_kills.c", "ut_service.c", "-lrt")
        seen = Counter()
        for seed in range(ROUNDS):
            together, wraps, sandboxed = seed & 1, seed >> 1 & 1, seed >> 2 & 1
            with self.subTest(seed=seed, together=together, wraps=wraps, sandboxed=sandboxed):
                progress, entries = self.play(seed, together, wraps, sandboxed)
                self.check(progress, entries, together, wraps)
                seen["rounds"] += 1
                seen["records"] += sum(finished for _, _, finished in progress)
                seen["writers killed in a record"] += sum(a != b for _, a, b in progress)
                seen["rounds that wrapped"] += any(e.get("overwritten") for e in entries)
        if "TDFC_KILL_ROUNDS" in os.environ:
            print(dict(seen))


if __name__ == "__main__":
    unittest.main()
