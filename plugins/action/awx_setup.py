"""Creates this collection's templates, workflow and schedule in AWX."""

from __future__ import annotations

import os
import re
from typing import Any

from ..module_utils import values
from ..module_utils.errors import BenchError, unknown
from ..plugin_utils.awx.api import Api
from ..plugin_utils.awx.objects import set_up
from ..plugin_utils.plan.catalogue import load_catalogue
from ..plugin_utils.plan.inventory import find_testbeds, parse_testbed
from ..plugin_utils.run.action import BenchAction, plain
from ..plugin_utils.run.planning import unfilled

TOKEN = "CONTROLLER_OAUTH_TOKEN"


class ActionModule(BenchAction):
    def perform(self, args: dict[str, Any]) -> dict[str, Any]:
        self.options({})
        asked = {name.removeprefix("awx_"): value for name, value in self.variables("awx_").items()}
        names = asked["credentials"].split(",") if isinstance(asked["credentials"], str) else asked["credentials"]
        asked["credentials"] = [name.strip() for name in names if name.strip()]
        if not os.environ.get(TOKEN):
            raise BenchError(f"put an AWX token with write scope in the environment, as {TOKEN}")
        if any(re.match(r"https?://[^/]*@", asked[key]) for key in ("url", "project_url")):
            raise BenchError(
                "a URL must not hold a login; for the project, name a credential in awx_project_credential"
            )
        testbeds = self._testbeds(values.listed(asked["testbeds"]))
        verify = values.flag(asked["validate_certs"], "awx_validate_certs")
        api = Api(asked["url"], os.environ[TOKEN], verify, self.check_mode)
        set_up(api, asked, testbeds, load_catalogue([]).jobs)
        return {"changed": bool(api.changes), "changes": api.changes, "testbeds": testbeds}

    def _testbeds(self, named: list[str]) -> list[str]:
        found = find_testbeds(plain(self.task_vars["groups"]), self.host_variables)
        for name in named:
            if name not in found:
                raise unknown("testbed", name, found)
        real = [
            name
            for name, hosts in found.items()
            if not parse_testbed(name, hosts, self.host_variables).embedded and not unfilled(self, hosts[:1])
        ]
        if not named and not real:
            raise BenchError("the inventory has no testbed with addresses; pass yours with -i")
        return named or real
