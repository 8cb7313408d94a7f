"""Gives a wheel its dependencies, since no marker tells musl's Linux from glibc's."""

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import platform_tags


class Dependencies(MetadataHookInterface):
    def update(self, metadata):
        is_musl = any(tag.startswith("musllinux") for tag in platform_tags())
        native = [] if is_musl else self.config["native"]
        metadata["dependencies"] = self.config["everywhere"] + native
