import pickle

import pytest

from splitvote import prevote as pv
from support import answers

RESPONSE = ["current_term", "last_accepted_term", "last_accepted_version"]
STATE = pv.AcceptedState(term=5, version=10, committed=[0, 1, 2], accepted=[0, 1, 2])
MINE = pv.Response(6, 5, 10)


@pytest.mark.parametrize("case", answers("prevote.jsonl"))
def test_every_step_equals_the_servers(case):
    nodes = {node["id"]: pv.Node(node["id"], node["eligible"]) for node in case["nodes"]}
    collectors = {
        node["id"]: pv.Collector(
            pv.Response(*map(node.get, RESPONSE)), nodes.get(node["leader"]), node["healthy"]
        )
        for node in case["nodes"]
    }
    me = nodes[case["requester"]]
    round_ = pv.PreVotingRound(pv.AcceptedState(**case["state"]), me)
    for step in case["steps"]:
        if step.get("close"):
            round_.close()
            continue
        answer = collectors[step["ask"]].answer(me)
        if step["answer"] != "granted":
            assert answer is pv.Refusal(step["answer"])
            continue
        found = round_.handle_response(answer, nodes[step["ask"]])
        assert found == pv.Step(step["starts_election"], step.get("term_seen"))
    assert round_.election_started == any(step.get("starts_election") for step in case["steps"])


def test_a_strategy_sees_the_kept_responses_and_may_withhold_the_election():
    round_ = pv.PreVotingRound(STATE, pv.Node(0), strategy=lambda kept: pv.Node(2) in kept)
    started = [round_.handle_response(MINE, pv.Node(i)).starts_election for i in (0, 1, 2, 2)]
    assert started == [False, False, True, False]


def test_a_leader_is_the_requester_only_if_both_fields_match():
    collector = pv.Collector(MINE, leader=pv.Node(0))
    assert collector.answer(pv.Node(0)) == MINE
    assert collector.answer(pv.Node(0, eligible=False)) is pv.Refusal.HAS_LEADER


def test_a_pickled_round_carries_on():
    round_ = pv.PreVotingRound(STATE, pv.Node(0))
    round_.handle_response(MINE, pv.Node(0))
    assert pickle.loads(pickle.dumps(round_)).handle_response(MINE, pv.Node(1)).starts_election


def test_a_quorum_is_more_than_half_of_the_configuration():
    voters = [[0, 1], [0, 1, 1, 9], [0, 1, 2]]
    assert [pv.has_quorum(range(4), ids) for ids in voters] == [False, False, True]
    assert not pv.has_quorum([], [])
