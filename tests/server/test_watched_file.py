"""The reloading of a configuration file."""

import asyncio

import pytest

from admission.server.watched_file import groups_file
from admission.settings import Settings
from tests.volcano.test_resource_groups import CONF


@pytest.mark.virtual_clock
async def test_a_broken_edit_keeps_the_last_good_groups_and_a_repair_takes_effect(tmp_path):
    path = tmp_path / "admission.conf"
    file = groups_file(path)
    settings = file.loaded_into(Settings())

    async def change_settings(change):
        nonlocal settings
        settings = change(settings)

    following = asyncio.create_task(file.follow(change_settings))
    for text, failures, groups in ((CONF, 1, 3), ("{", 2, 3), ("resourceGroups: [{}]", 2, 1)):
        path.write_text(text)
        await asyncio.sleep(10)
        assert (file.failures, len(settings.resource_groups)) == (failures, groups)
    assert not following.done()
    following.cancel()
