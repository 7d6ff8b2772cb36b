import asyncio
import json
import socket
import threading
import urllib.request

import kgen
import pytest

pytest.importorskip("openenv", reason="run scripts/test-adapters openenv")
import uvicorn  # noqa: E402
from kgen.adapters.openenv import create_app, serve  # noqa: E402
from openenv.core import GenericEnvClient  # noqa: E402


@pytest.fixture(scope="module")
def url(rows, unjudged_row):
    server = uvicorn.Server(uvicorn.Config(create_app([*rows, unjudged_row], turns=2), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


def test_sessions_run_side_by_side_in_every_task(url, rows):
    async def play(seed, answers):
        async with GenericEnvClient(base_url=url) as client:
            results = [await client.reset(seed=seed)] + [await client.step({"answer": it}) for it in answers]
            return results, await client.state()

    async def play_all():
        plays = (play(seed, ["No.", last]) for seed, row in enumerate(rows) for last in (row["completion"], "No."))
        return await asyncio.gather(*plays)

    for index, ((start, first, second), state) in enumerate(asyncio.run(play_all())):
        prompt = {"role": "user", "content": rows[index // 2]["prompt"]}
        assert start.observation == {"messages": [prompt], "feedback": "", "reason": "", "metadata": {}}
        assert first.observation["feedback"]
        assert [it["content"] for it in first.observation["messages"][1:]] == ["No.", first.observation["feedback"]]
        assert (first.reward, first.done, second.reward, second.done) == (0, False, 1 - index % 2, True)
        assert (set(state), state["step_count"]) == ({"episode_id", "step_count"}, 2)


def test_without_a_seed_the_rows_come_in_turn(url, rows):
    with GenericEnvClient(base_url=url).sync() as client:
        assert [client.reset().observation["messages"][0]["content"] for _ in rows] == [row["prompt"] for row in rows]


def test_a_session_outlives_mistakes(url, rows):
    with GenericEnvClient(base_url=url).sync() as client:
        with pytest.raises(RuntimeError, match="call reset"):
            client.step({"answer": ""})
        with pytest.raises(RuntimeError, match="seed must be a whole number"):
            client.reset(seed="one")
        client.reset(seed=len(rows))
        unjudged = client.step({"answer": rows[0]["completion"]})
        assert (unjudged.reward, unjudged.done) == (None, True)
        with pytest.raises(RuntimeError, match="is done"):
            client.step({"answer": ""})
        client.reset(seed=0)
        assert client.step({"answer": rows[0]["completion"]}).reward == 1


def test_the_schema_names_the_answer(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/schema") as reply:
        assert json.load(reply)["action"]["required"] == ["answer"]


def test_only_this_machine_is_served_by_default(rows, monkeypatch):
    calls = []
    monkeypatch.setattr(uvicorn, "run", lambda app, **address: calls.append(address))
    serve(rows, turns=2)
    assert calls == [{"host": "127.0.0.1", "port": 8000}]


def test_rows_must_be_a_list_of_rows(rows):
    for bad in (kgen.problems(), [], rows[0], [rows[0], {"prompt": "Hello"}]):
        with pytest.raises(kgen.UsageError, match="rows must be a list|row 1 needs"):
            create_app(bad)
