"""The values of Bitnami's OpenSearch and Elasticsearch charts."""

from ..place import Place
from ..pool import Pool, form_of
from . import images, pods

GROUPS = ("master", "data", "coordinating", "ingest")
# The chart's default number of replicas in each group.
REPLICAS = 2
KIND = "values of a Bitnami Helm chart"


def pools(values: Place, stores: pods.Stores) -> list[Pool]:
    """A pool for each group of nodes. ``config`` replaces the image's whole file, roles included,
    and the image then ignores ``extraConfig``."""
    image = images.Image.in_values(values)._replace(is_bitnami=True)
    if values["clusterName"].text == "elastic" or "kibanaEnabled" in values["global"]:
        image = image._replace(product=image.product or "elasticsearch")
    whole, extra, found = values["config"], values["extraConfig"], []
    for name in GROUPS:
        group = values[name]
        pool = Pool(name, KIND, form_of(whole or extra), _count(group))
        roles = ", ".join([name, *group["extraRoles"].texts()])
        pool.set("node.roles", f"[{roles}]", group.form())
        pool.add_from(whole or extra)
        pool.wants_yml = pods.mounted_yml(group["extraVolumeMounts"], values["extraVolumeMounts"])
        pool.has_yml = bool(whole) or not pool.wants_yml
        # Unusually, the variables for all groups come last, and so beat a group's own.
        variables = pods.variables(pool, group["extraEnvVars"], None, stores)
        variables |= pods.variables(pool, values["extraEnvVars"], None, stores)
        images.start(pool, image, variables)
        pool.zones = pods.zones(group)
        found.append(pool)
    if whole:
        values.remarks.notes.append(
            f"{whole} replaces the whole settings file that the image generates, "
            "including the node "
            "roles, so every pod may be eligible. Unless it sets node.roles, only the master group "
            "is counted as eligible here."
        )
    if whole and extra:
        values.remarks.doubts.append(
            f"{extra} was not read, because the image ignores it when config is set."
        )
        # A pool with no nodes marks these keys as seen, so that they are not refused as strays.
        found.append(ignored := Pool("extraConfig", KIND, form_of(extra), count=0))
        ignored.add_from(extra)
    return found


def _count(group: Place) -> int | None:
    if not group["enabled"].flag(default=True):
        return 0
    scaling = group["autoscaling"]["hpa"] or group["autoscaling"]
    if scaling["enabled"].flag(default=False):
        return scaling["minReplicas"].count(None)
    replicas = group["replicas"] or group["replicaCount"]  # the first is that of older charts
    # `count` notes in the report that it used the default, which is worth saying only for master.
    return replicas.count(REPLICAS) if replicas or group.path[-1] == "master" else REPLICAS
