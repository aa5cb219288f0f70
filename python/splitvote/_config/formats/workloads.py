"""Reads StatefulSets and other workloads, with the ConfigMaps and Secrets that they use."""

from collections.abc import Iterator
from functools import partial

from ..._text import shown
from ..place import Place
from ..pool import Lack, Pool, form_of
from . import images, plain, pods

KINDS = ("StatefulSet", "Deployment", "ReplicaSet", "DaemonSet", "Pod")


def pools(manifest: Place, stores: pods.Stores, used: set[pods.Name]) -> Iterator[Pool]:
    """A pool for each container that runs a server. The stores that they use are added to
    `used`."""
    name, kind, spec = manifest["metadata"]["name"].text, manifest["kind"].text, manifest["spec"]
    pod = spec if kind == "Pod" else spec["template"]["spec"]
    # A volume counts if any container mounts it, since charts often have the file copied in place.
    users = [*pod["initContainers"].entries(), *pod["containers"].entries()]
    mounted = {mount["name"].text for user in users for mount in user["volumeMounts"].entries()}
    volumes = [volume for volume in pod["volumes"].entries() if volume["name"].text in mounted]
    for container in pod["containers"].entries():
        home = container["env"].form("variables")
        pool = Pool(name, "Kubernetes manifests", home, has_yml=False)
        image = images.Image.of(container["image"].text)
        variables = pods.variables(pool, container["env"], container["envFrom"], stores)
        expand = partial(pods.expanded, known=variables)
        command = images.command_line([container["command"], container["args"]], expand)
        mounts = container["volumeMounts"].entries()
        has_yml = any(plain.product_of(mount["mountPath"].text) for mount in mounts)
        if not images.runs_server(image, variables, command, has_yml):
            continue
        used.update(map(pods.name_of, container["envFrom"].entries()))
        for volume in volumes:
            own = [mount for mount in mounts if mount["name"].text == volume["name"].text]
            if not pool.has_yml and _take_yml(pool, volume, own, stores):
                used.add(pods.name_of(volume))
        images.start(pool, image, variables, command)
        # A DaemonSet has a pod on each machine, so the manifest does not give its count.
        if kind != "DaemonSet":
            pool.count = 1 if kind == "Pod" else spec["replicas"].count(1)
        pool.zones = pods.zones(pod)
        pool.cluster = pool.text("cluster.name")
        yield pool


def _take_yml(pool: Pool, volume: Place, mounts: list[Place], stores: pods.Stores) -> bool:
    """Adds the server's file to the pool if this volume holds it, and returns whether it did."""
    kind, name = pods.name_of(volume)
    targets = {mount["subPath"].text: mount["mountPath"].text for mount in mounts}
    # This stands unless the file is found below.
    if any(map(plain.holds_yml, targets.values())):
        other = Lack(f"the volume {shown(volume['name'].text)}", volume.file.name, plain.PASS_IT)
        is_absent = name and (kind, name) not in stores
        pool.wants_yml = pods.lacking(kind, name, volume) if is_absent else other
    if (kind, name) not in stores:
        return False
    data, items = stores[kind, name], (volume["configMap"] or volume["secret"])["items"].entries()
    in_volume = {item["key"].text: item["path"].text for item in items} or {
        key: key for key in data
    }
    in_container = {key: targets.get(path, "") for key, path in in_volume.items()}
    # A store's key can be renamed by the volume's `items`, and again by a mount's `subPath`. Look
    # for the file by its name in the container first, and then by its name in the volume.
    for paths in (in_container, in_volume):
        if keys := [key for key in data if plain.product_of(paths.get(key, ""))]:
            # Bitnami's image reads my_opensearch.yml only if it gets no opensearch.yml.
            key = min(keys, key=lambda key: "my_" in paths[key])
            pool.add_from(data[key])
            pool.home, pool.product = form_of(data[key], "block"), plain.product_of(paths[key])
            pool.has_yml = True
            break
    return pool.has_yml
