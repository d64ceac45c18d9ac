"""The overlays as kustomize renders them."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
import yaml

DEPLOY = Path(__file__).parents[2] / "deploy"
OVERLAYS = sorted(folder.name for folder in (DEPLOY / "kubernetes/overlays").iterdir())


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed: run `make test-deploy`")


def run(name, *arguments, **options):
    done = subprocess.run([program(name), *arguments], capture_output=True, text=True, timeout=60, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def clean_environment():
    """A container inherits none of the tester's settings."""
    return {name: value for name, value in os.environ.items() if not name.startswith("LOOKALIKE_")}


def selects(selector, labels):
    assert all(rule["operator"] == "In" for rule in selector.get("matchExpressions", []))
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(rule["key"]) in rule["values"] for rule in selector.get("matchExpressions", [])
    )


class Manifests:
    def __init__(self, text):
        self.objects = list(yaml.safe_load_all(text))

    def of(self, *kinds):
        return {each["metadata"]["name"]: each for each in self.objects if each["kind"] in kinds}

    @property
    def built_in(self):
        return [each for each in self.objects if each not in self.gateway_api]

    @property
    def gateway_api(self):
        return [each for each in self.objects if each["apiVersion"] == "gateway.networking.k8s.io/v1"]

    @property
    def workloads(self):
        return self.of("Deployment", "StatefulSet", "Job")

    def routes(self):
        """The Service to which the gateway sends each gRPC service."""
        return {
            match["method"]["service"]: backend
            for route in self.of("GRPCRoute").values()
            for rule in route["spec"]["rules"]
            for match in rule["matches"]
            for backend in rule["backendRefs"]
        }


@cache
def render(*overlays):
    texts = (run("kustomize", "build", DEPLOY / "kubernetes/overlays" / name) for name in overlays)
    return Manifests("---\n".join(texts))
