"""The resources of the OpenSearch operator and of ECK. Their charts' values have the same shape."""

from ..place import Place
from ..pool import Pool, form_of
from . import images, pods


def opensearch(spec: Place, stores: pods.Stores) -> list[Pool]:
    """A pool for each of the OpenSearch operator's ``nodePools``. A pool's ``env`` beats its
    ``additionalConfig``, which beats the general one."""
    general, found = spec["general"], []
    image = images.Image.of(general["image"].text)
    image = image._replace(product="opensearch", version=image.version or general["version"].text)
    home = form_of(general["additionalConfig"])
    # The operator's chart lets `nodePools` be left out, and then makes three "masters". The empty
    # place stands in for that pool.
    for entry in spec["nodePools"].entries() or [spec["nodePools"]]:
        pool = Pool(entry["component"].text or "masters", "the OpenSearch operator's format", home)
        pool.count = entry["replicas"].count(None if spec["nodePools"] else 3)
        if "roles" in entry:
            set_roles(pool, entry["roles"])
        pool.add_from(general["additionalConfig"])
        pool.add_from(entry["additionalConfig"])
        images.start(pool, image, pods.variables(pool, entry["env"], None, stores))
        pool.zones = pods.zones(entry)
        found.append(pool)
    # The bootstrap pod leaves once the cluster has formed, so it counts as no node. Its settings
    # are still read, so that they are not refused as strays.
    bootstrap = Pool("bootstrap", found[0].kind, home, count=0)
    bootstrap.add_from(spec["bootstrap"]["additionalConfig"])
    images.start(
        bootstrap, image, pods.variables(bootstrap, spec["bootstrap"]["env"], None, stores)
    )
    return [*found, bootstrap]


def eck(spec: Place, stores: pods.Stores) -> list[Pool]:
    """A pool for each of ECK's ``nodeSets``. Its container's variables beat its ``config``."""
    image, found = images.Image("elasticsearch", spec["version"].text, False, False), []
    for entry in spec["nodeSets"].entries():
        pool = Pool(entry["name"].text, "the ECK operator's format", form_of(entry["config"]))
        pool.count, pod = entry["count"].count(None), entry["podTemplate"]["spec"]
        pool.add_from(entry["config"])
        own = (each for each in pod["containers"].entries() if each["name"].text == "elasticsearch")
        container = next(own, pod["containers"])
        images.start(
            pool, image, pods.variables(pool, container["env"], container["envFrom"], stores)
        )
        spread = tuple(entry["zoneAwareness"]["zones"].texts())
        pool.zones = spread or pods.zones(pod)
        found.append(pool)
    return found


def set_roles(pool: Pool, roles: Place) -> None:
    """Sets ``node.roles`` from the list in a chart or a resource. An empty list does not override
    roles that are already set."""
    if roles.texts() or "node.roles" not in pool.settings:
        pool.set("node.roles", f"[{', '.join(roles.texts())}]", roles.form())
    if not roles.texts():
        roles.remarks.notes.append(
            f"{roles} is empty, so these nodes are counted as having no role. Some versions of the "
            "charts and the operator give such nodes every role instead."
        )
