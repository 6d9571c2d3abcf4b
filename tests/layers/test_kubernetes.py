import pytest
from helpers import DATA, rings

import firstbell as fb

CLUSTER = DATA / "cluster.yaml"


def ranges(answer):
    return {each.rings[0].timer: each.between_s for each in answer.alternatives if each.between_s}


def test_an_annotation_with_a_unit_is_ignored_and_the_config_map_applies(project):
    config = project.load(via=CLUSTER)
    answer = fb.explain(config, "https://mcp.test/mcp/x", takes=600, first_byte=600)
    assert rings(answer) == [("kubernetes.proxy-read-timeout", "stop", 120)]
    assert answer.alternatives[0].rings[0].after_s == 360 and "GET" in answer.alternatives[0].when
    assert answer.changes[0].snippet == 'nginx.ingress.kubernetes.io/proxy-read-timeout: "660"'
    assert [(each.code, each.line) for each in fb.check(config)] == [("wrong-unit", 12)]


def test_probes_and_deadlines_are_ranges_beside_the_race(project):
    config = project.load(via=CLUSTER)
    tools = fb.explain(config, "http://mcp.test/mcp", keepalive_every=5)
    assert tools.outcome == "completed"
    assert ranges(tools) == {
        "kubernetes.livenessProbe": (21, 61),
        "kubernetes.terminationGracePeriodSeconds": (30, 30),
    }
    job = ranges(fb.explain(config, "http://a.example.test/", takes=100))
    assert (job["kubernetes.startupProbe"], job["kubernetes.activeDeadlineSeconds"]) == (
        (45, 77),
        (900, 930),
    )


def test_gateway_timeouts_are_wall_clocks_and_an_unset_one_depends_on_the_gateway(project):
    config = project.load(via=CLUSTER)
    assert rings(fb.explain(config, "http://a.example.test/slow", progress_every=0.1)) == [
        ("kubernetes.timeouts.backendRequest", "stop", 2)
    ]
    unset = fb.explain(config, "http://a.example.test/slower", takes=20)
    assert unset.rings == () and unset.alternatives[0].rings == (
        ("kubernetes.timeouts.request", "stop", 15),
    )
    assert (
        "No Ingress or HTTPRoute matches" in fb.explain(config, "http://mcp.test/mcpx").warnings[0]
    )


def test_a_folder_and_stdin_read_as_the_file_does(project):
    for number, document in enumerate(CLUSTER.read_text().split("---\n")):
        project.write(f"k8s/{number}/m.YML", document.replace("\n", "\r\n").encode("utf-8-sig"))
    project.write("k8s/values.yaml", "replicas: 1")
    for via in ("k8s", "-"):
        answer = project.json(
            "explain", "--url=http://mcp.test/mcp", "--via", via, input=CLUSTER.read_text()
        )
        assert answer["rings"][0]["after_s"] == 120


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"3600s"', "3600"),
        ("request: 10s", "request: 1s"),
        ("request: 10s", "request: 1.5m"),
        ("periodSeconds: 2", "periodSeconds: 2s"),
    ],
)
def test_what_the_cluster_would_refuse_is_an_error(project, old, new):
    path = project.write("m.yaml", CLUSTER.read_text().replace(old, new))
    assert fb.check(project.load(via=path))[0].code == "config-rejected"


@pytest.mark.parametrize(
    "line",
    ["name: {{ .Values.name }}", 'name: "{{ .Release.Name }}"', "{{- if x }}", "name: {{ name }}"],
)
def test_a_template_is_to_be_rendered(project, line):
    with pytest.raises(fb.FirstbellError, match=r"m\.yaml:3: is a template\. Render it"):
        project.load(via=project.write("m.yaml", f"apiVersion: v1\nkind: Pod\n{line}\n"))


@pytest.mark.parametrize(
    "body",
    [
        "a: " + "[" * 500,
        "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 30)),
    ],
    ids=["deep", "laughs"],
)
def test_absurd_yaml_is_refused(project, body):
    with pytest.raises(fb.FirstbellError, match=r"deeper than|more than"):
        project.load(via=project.write("m.yaml", f"apiVersion: v1\nkind: Pod\n{body}"))


def test_a_manifest_as_people_mistype_it_names_the_cause(project):
    text = CLUSTER.read_text()
    miscased = project.load(via=project.write("a.yaml", text.replace("ConfigMap", "configmap")))
    assert fb.check(miscased)[0].suggestion == "Write ConfigMap."
    with pytest.raises(fb.FirstbellError, match="a tab as indentation"):
        project.load(via=project.write("b.yaml", text.replace("\n  ", "\n\t")))
    old_mac = project.load(via=project.write("c.yaml", text.replace("\n", "\r")))
    assert [each.code for each in fb.check(old_mac)] == ["wrong-unit"]


def test_a_call_is_a_post_with_no_special_header(project):
    route = """{apiVersion: v1, kind: HTTPRoute, spec: {rules: [
      {matches: [{path: {value: /mcp}, method: GET}], timeouts: {request: 1s}},
      {matches: [{path: {value: /mcp}, headers: [{name: a, value: b}]}], timeouts: {request: 2s}},
      {timeouts: {request: 3s}}]}}"""
    config = project.load(via=project.write("route.yaml", route))
    assert fb.explain(config, "http://x/mcp").rings[0].after_s == 3


@pytest.mark.parametrize(
    ("named", "prefix", "codes"),
    [("traefik", "nginx.ingress.kubernetes.io", ["no-effect"]), ("nginx", "nginx.org", [])],
)
def test_another_controller_is_not_taken_for_ingress_nginx(project, named, prefix, codes):
    text = f"""apiVersion: v1\nkind: Ingress\nspec: {{ingressClassName: {named}}}
metadata: {{annotations: {{{prefix}/proxy-read-timeout: "3600"}}}}"""
    config = project.load(via=project.write("in.yaml", text))
    assert "timers are unknown" in fb.explain(config, "http://x/").warnings[0]
    assert [each.code for each in fb.check(config)] == codes


def test_a_folder_of_several_layers_says_what_it_leaves_out(project):
    project.write("deploy/a.yaml", CLUSTER.read_text())
    project.write("deploy/nginx.conf", "events {}")
    assert "nginx.conf" in fb.explain(project.load(via="deploy"), "http://x/").warnings[0]
