"""Logs as people have them give the same elections as clean ones."""

import gzip
import io
import json
import pickle
import random
import re
import shutil
import zipfile

import pandas as pd
import pytest

import splitvote as sv
from real_logs import HEAD, LOGS, finding, kinds, read, records, shifted, texts
from support import posix_only, run_python

CRASHES, SILENT, SLOW = "n3_d10_info", "h13_n3_d1_silent_info", "h5_n5_d5_disk50_info"


def each_line(change):
    def changed(logs):
        return ["".join(change(i, x) for x in t.splitlines(True)) for i, t in enumerate(logs)]

    return changed


def interleaved(logs):
    """As `docker compose logs` prints them, so that others' lines split an exception."""
    queues = [[f"search-{i}  | {x}" for x in text.splitlines(True)] for i, text in enumerate(logs)]
    rng, lines = random.Random(1), []
    while queues := [queue for queue in queues if queue]:
        lines.append(rng.choice(queues).pop(0))
    return ["".join(lines)]


def rolled(logs):
    halves = ((parts[: len(parts) // 2], parts[len(parts) // 2 :]) for parts in map(records, logs))
    return [x for old, new in halves for x in ("".join(new), gzip.compress("".join(old).encode()))]


def as_ecs(logs):
    def line(record):
        head = HEAD.match(record)
        message, _, trace = record[head.end() :].partition("\n")
        fields = {
            "@timestamp": head["time"].replace(",", ".") + "Z",
            "log.level": head["level"],
            "message": message,
            "log.logger": "org.elasticsearch.cluster." + head["logger"].split(".")[-1],
            "elasticsearch.node.name": head["node"],
        }
        return json.dumps(fields | ({"error.stack_trace": trace} if trace else {})) + "\n"

    return ["".join(map(line, records(text))) for text in logs]


def reworded(*pairs):
    def changed(logs):
        for pattern, replacement in pairs:
            logs = [re.sub(pattern, replacement, text) for text in logs]
        return logs

    return changed


BATCH = r"Tasks batched with key: \S+ count:\d+ and sample tasks: "
MASTER = [("cluster-manager", "master"), ("ClusterManagerService", "MasterService"), (BATCH, "")]
ELASTIC = [*MASTER, (r"\[o\.o\.", "[o.e."), (r"org\.opensearch", "org.elasticsearch")]
LOST = r"master node (\[.*\]) failed, restarting discovery\n"
elasticsearch_8 = reworded(
    *ELASTIC,
    (
        r"(\{(node-\d)\}\{[^}]+\}\{[^}]+\})(\{[^}]+\}\{[^}]+\})\{m\}",
        r"\1{\2}\3{cdfhilmrstw}{8.15.0}",
    ),
    (LOST + r".*Disconnected.*\n", r"master node \1 disconnected, restarting discovery\n"),
    (
        LOST + r".*consecutive checks\n",
        r"[3] consecutive checks of the master node \1 were unsuccessful ([0] rejected, [3] timed "
        r"out), restarting discovery; more details may be available in the master node logs\n",
    ),
    (r"(?m)^(\t|Caused by|org\.|java\.|.*(FollowersChecker|failed to commit)).*\n", ""),
)
FORMS = {
    "windows": lambda logs: ["\ufeff" + text.replace("\n", "\r\n") for text in logs],
    "powershell": lambda logs: [text.replace("\n", "\r\n").encode("utf-16") for text in logs],
    "bad bytes": each_line(lambda _, x: x.replace("failed to connect", "f\ufffdiled")),
    "latin-1": lambda logs: [b"caf\xe9\n" + text.encode() for text in logs],
    "kubectl": each_line(lambda i, x: f"[pod/search-{i}/opensearch] 2026-12-25T16:58:00.1{i}Z {x}"),
    "container runtime": each_line(lambda _, x: f"2026-12-25T16:58:00.123456789Z stdout F {x}"),
    "journalctl": each_line(lambda i, x: f"Dec 25 16:58:00 host{i} systemd-entrypoint[71{i}]: {x}"),
    "docker's file": each_line(lambda _, x: json.dumps({"log": x, "stream": "stdout"}) + "\n"),
    "numbered": lambda logs: [
        "".join(f"a.log:{i}:{x}" for i, x in enumerate(t.splitlines(True))) for t in logs
    ],
    "compose": interleaved,
    "colour": each_line(
        lambda i, x: f"\x1b[3{i}msearch-{i} |\x1b[0m " + x.replace("INFO ", "\x1b[32mINFO \x1b[m")
    ),
    "one stream": lambda logs: ["".join(reversed(logs))],
    "one gzip stream": lambda logs: [b"".join(gzip.compress(text.encode()) for text in logs)],
    "rolled": rolled,
    "twice": lambda logs: logs + rolled(logs),
    "both layouts": lambda logs: [shifted(text, hours=-8) for text in logs] + as_ecs(logs),
    "cut at both ends": lambda logs: [text[100:200] + "\n" + text + text[:150] for text in logs],
    "cut and written on": lambda logs: [text[:90] + text for text in logs],
    "ecs": as_ecs,
    "opensearch 1": reworded(*MASTER),
    "opensearch 2.16": reworded((r" and sample tasks: .*?(, term: |\]: failed to commit)", r"\1")),
    "elasticsearch 7.0": reworded(*ELASTIC, (", delta: ", ", reason: "), (r"\{m\}", "")),
    "elasticsearch 7.10": reworded(*ELASTIC),
    "elasticsearch 8": elasticsearch_8,
    "elasticsearch 8 as ecs": lambda logs: as_ecs(elasticsearch_8(logs)),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("folder", [CRASHES, SILENT, SLOW])
def test_every_form_gives_the_same_elections_and_findings(folder, form):
    clean, changed = sv.read_logs(LOGS / folder), read(FORMS[form](texts(folder)))
    pd.testing.assert_frame_equal(changed.elections, clean.elections)
    assert kinds(changed) == kinds(clean)
    assert changed.nodes == clean.nodes


@pytest.mark.slow
def test_a_line_cut_anywhere_gives_no_wrong_number():
    logs, whole = texts(CRASHES), sv.read_logs(LOGS / CRASHES).elections
    line = next(x for x in logs[0].splitlines() if "current [{node-1}" in x and "Publication" in x)
    for cut in range(len(line)):
        found = read([logs[0].replace(line, line[:cut]), *logs[1:]]).elections
        assert found[["lost", "leader", "terms"]].equals(whole[["lost", "leader", "terms"]])


def test_a_line_that_another_quotes_is_not_read():
    quoted = records(texts(SILENT)[1])[0].splitlines()[0].replace("2026", "2025", 1)
    log = f"[2026-01-02T03:04:05,678][WARN ][o.o.a.b.Bulk] [a] rejected: {quoted}\n"
    log += f"org.opensearch.index.mapper.MapperParsingException: preview: '{quoted}'\n"
    assert read([log]).elections.empty


@pytest.mark.parametrize("folder", [CRASHES, SILENT, SLOW, "h3_n5_d1_compute150_info"])
@pytest.mark.parametrize("node", [0, 2])
@pytest.mark.parametrize("seconds", [-8 * 3600, 5.75 * 3600, -47.3, 2.5, 0.4])
@pytest.mark.slow
def test_a_clock_that_is_off_is_named_and_set_right(folder, node, seconds):
    logs, clean = texts(folder), sv.read_logs(LOGS / folder).elections
    logs[node] = shifted(logs[node], seconds=seconds)
    history, is_zone = read(logs), abs(seconds) > 3000
    found, words = history.elections, finding(history, "clocks").text
    assert f"of node-{node + 1} is" in words
    assert ("ahead" if seconds > 0 else "behind") in words
    assert ("zones" in words) == is_zone
    assert found[["old_leader", "leader", "terms"]].equals(clean[["old_leader", "leader", "terms"]])
    assert (found.duration - clean.duration).abs().max() <= (0 if is_zone else 25)
    assert (found.lost - clean.lost).abs().max() <= pd.Timedelta(0 if is_zone else 25, "ms")


def test_a_clock_that_was_set_during_the_logs_is_reported():
    logs = texts(SLOW)
    parts = records(logs[1])
    logs[1] = "".join(parts[: len(parts) // 2]) + shifted(
        "".join(parts[len(parts) // 2 :]), seconds=1
    )
    assert "of node-2 drifted or was set" in finding(read(logs), "clocks").text


def test_folders_paths_and_open_files_mix(tmp_path):
    shutil.copytree(LOGS / CRASHES, tmp_path / "a/b")
    (tmp_path / "a/gc.log").write_text("[2026-12-25T16:58:00.476+0000][12][gc] Using G1\n")
    (tmp_path / "rolled.log").touch()
    files, clean = sorted((LOGS / CRASHES).glob("*.gz")), sv.read_logs(LOGS / CRASHES).elections
    with files[0].open("rb") as packed, gzip.open(files[1], "rt") as text:
        mixed = sv.read_logs([packed, text], str(files[2]), tmp_path / "rolled.log")
    assert mixed.elections.equals(clean)
    assert sv.read_logs(tmp_path).elections.equals(clean)
    assert "gc.log" in repr(sv.read_logs(tmp_path))


def test_a_cited_line_is_where_it_is_said_to_be():
    for found in sv.read_logs(LOGS / "h3_n5_d1_compute150_info").findings:
        for file, number, text in found.lines:
            with gzip.open(file, "rt") as lines:
                assert lines.readlines()[number - 1][12:24].replace(",", ".") == text[:12]


def test_a_gzip_file_that_is_cut_short_is_read_up_to_there():
    packed = gzip.compress(texts(CRASHES)[0].encode())
    history = read([packed[: 2 * len(packed) // 3]])
    assert history.elections.duration[0] == 190
    assert "cut short" in finding(history, "damaged")


@pytest.mark.parametrize(
    "content", [b"cluster.name: a\n", b'{"nodes": 3}', bytes(range(256)), b"\x1f\x8b\x08rubbish"]
)
def test_a_file_that_is_no_log_is_refused_by_name(tmp_path, content):
    (tmp_path / "notes.log").write_bytes(content)
    with pytest.raises(ValueError, match=r"notes\.log is not a log"):
        sv.read_logs(LOGS / CRASHES, tmp_path / "notes.log")
    with pytest.raises(ValueError, match=f"no logs in {tmp_path}"):
        sv.read_logs(tmp_path)


def test_a_source_that_never_ends_or_fails_does_not_hang():
    class Zeros:
        read = staticmethod(bytes)

    class Broken:
        def read(self, size):
            raise TimeoutError("the mount is gone")

    with pytest.raises(ValueError, match="is not a log"):
        sv.read_logs(Zeros())
    with pytest.raises(TimeoutError, match="the mount is gone"):
        sv.read_logs(Broken())


def test_logs_of_two_clusters_or_an_old_server_are_refused():
    for other in (SILENT, "operations"):
        with pytest.raises(ValueError, match="different clusters"):
            sv.read_logs(LOGS / CRASHES, LOGS / other)
    with pytest.raises(ValueError, match="different clusters"):
        read(["".join(texts(CRASHES)) + "".join(texts(CRASHES)).replace("node-", "other-")])
    old = "[2018-01-02T03:04:05,678][INFO ][o.e.c.s.MasterService] [a] zen-disco-elected-as-master"
    with pytest.raises(ValueError, match="Elasticsearch 6"):
        read([old])


@pytest.mark.slow
def test_mangled_logs_get_an_answer_or_a_clear_refusal():
    rng, cluster = random.Random(1), sv.Cluster(3, 1)
    lines = [x for text in texts("operations") for x in text.splitlines(True) if x[0] != "\t"]
    junk = ["", "0", "9" * 19, str(2**63 - 1), "é", "{", "}", "}{", "[", "]", "2099"]
    answers = 0
    for _ in range(150):
        kept = [line for line in lines if rng.random() < 0.8]
        for place in rng.sample(range(len(kept)), 40):
            word = rng.choice(list(re.finditer(r"\d+|[][{}]|$", kept[place])))
            kept[place] = kept[place][: word.start()] + rng.choice(junk) + kept[place][word.end() :]
        try:
            history = read(["".join(kept)])
        except ValueError as error:
            refusal = str(error)
        else:
            refusal, answers = "different clusters", answers + 1
            assert not (history.elections.duration < 0).any()
            assert repr(history)
            assert answers % 15 or repr(sv.calibrate(history, cluster, rng=1))
        assert "different clusters" in refusal
    assert answers > 100


@pytest.mark.slow
@posix_only
def test_memory_does_not_grow_with_the_size_of_a_log():
    code = """
        import resource, sys, splitvote as sv
        class Log:
            def __init__(self, chunks):
                self.chunks = iter(range(chunks))
            def read(self, size):
                line = "[2026-01-02T03:04:05,678][INFO ][o.o.c.s.ClusterApplierService] [a] {}\\n"
                return next((line.format(chunk) * 3000 for chunk in self.chunks), "")
        for chunks in (10, 2000):
            sv.read_logs(Log(chunks))
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    """
    small, large = map(int, run_python(code).split())
    assert large < 1.1 * small


def test_text_from_a_log_stays_text(run, tmp_path):
    name = "=1+$\\bad$<b>\x07"
    for i, text in enumerate(texts(CRASHES)):
        (tmp_path / f"{i}.log").write_text(text.replace("node-1", name))
    history, shown = sv.read_logs(tmp_path), "=1+$\\bad$<b>\\u{7}"
    assert history.elections.leader[0] == shown
    assert "\x07" not in repr(history)
    assert "<b>" not in history._repr_html_() + history.findings[0]._repr_html_()
    assert pd.read_csv(io.StringIO(run("diagnose . --csv"))).leader[0] == f"'{shown}"
    ax = sv.plot.timeline(history.trace(0))
    ax.figure.draw_without_rendering()
    assert ax.get_yticklabels()[0].get_text() == shown


def test_a_history_is_immutable_hashable_and_picklable():
    history = sv.read_logs(LOGS / CRASHES)
    copy = pickle.loads(pickle.dumps(history))
    assert {copy} == {history}
    assert copy.findings[0].lines == history.findings[0].lines
    table = history.elections
    table.loc[len(table)] = table.loc[0]
    assert len(history.elections) == 5
    with pytest.raises(AttributeError):
        history.findings[0].kind = "other"


@pytest.mark.parametrize("kind", ["tar", "gztar", "zip", "stored"])
def test_an_archive_is_refused_rather_than_read_in_part(kind, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/node-1.log").write_text(texts(CRASHES)[0])
    shutil.copy(LOGS / CRASHES / "node-2.log.gz", tmp_path / "logs")
    if kind == "stored":
        (tmp_path / "packed").mkdir()
        with zipfile.ZipFile(archive := tmp_path / "packed/outage.zip", "w") as packed:
            packed.write(tmp_path / "logs/node-1.log", "node-1.log")
    else:
        archive = shutil.make_archive(tmp_path / "packed/outage", kind, tmp_path / "logs")
    for given in (archive, tmp_path / "packed"):
        with pytest.raises(ValueError, match="an archive, unpack it"):
            sv.read_logs(given)


def test_the_zeros_that_truncation_leaves_hide_no_line():
    logs = texts(CRASHES)
    padded = read(["\0" * 5000 + text for text in logs])
    pd.testing.assert_frame_equal(padded.elections, read(logs).elections)
