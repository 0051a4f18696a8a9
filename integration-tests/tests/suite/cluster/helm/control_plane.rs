//! Helm against a real API server and its controllers. There is no node, so pods are admitted and never run.

use std::net::TcpListener;

use interlock_integration_tests::{
    Authority, Cli, Daemon, Json, Reply, assert_lacks, assert_says, clean_command, send, wait_for, wait_until,
};
use serde_json::{Value, json};

use super::chart::{NAMESPACE, RELEASE, Rendered, everything, helm};
use super::node::{Node, random_secret};
use crate::tls::Visitor;

const CONTROLLERS: &str = "deployment,replicaset,statefulset,job,serviceaccount,garbagecollector";

struct ControlPlane {
    _daemons: Vec<Daemon>,
    visitor: Visitor,
    token: String,
    _authority: Authority,
    node: Node,
}

impl ControlPlane {
    fn start() -> ControlPlane {
        let (node, authority, token) = (Node::new(), Authority::create(), random_secret());
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [clients, peers, port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let (url, etcd) = (format!("https://127.0.0.1:{port}"), format!("http://127.0.0.1:{clients}"));
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": authority.certificate}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        });
        std::fs::write(node.lasting_volume(".kube").join("config"), kubeconfig.to_string()).unwrap();
        std::fs::write(node.path("tokens"), format!("{token},admin,admin,system:masters")).unwrap();
        let run = |program: &str, flags: String| {
            let mut command = clean_command(program, &node.path(""));
            Daemon::spawn(command.args(flags.split_whitespace()).current_dir(node.path("")), &node.path(program))
        };
        let (certificate, key) = (authority.server_certificate.display(), authority.server_key.display());
        let mut daemons = vec![
            run(
                "etcd",
                format!(
                    "--listen-client-urls={etcd} --advertise-client-urls={etcd} --listen-peer-urls=http://127.0.0.1:{peers}"
                ),
            ),
            run(
                "kube-apiserver",
                format!(
                    "--etcd-servers={etcd} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port} \
                     --endpoint-reconciler-type=none --tls-cert-file={certificate} --tls-private-key-file={key} \
                     --token-auth-file=tokens --authorization-mode=RBAC --service-cluster-ip-range=10.0.0.0/24 \
                     --service-account-key-file={certificate} --service-account-signing-key-file={key} \
                     --service-account-issuer=test"
                ),
            ),
        ];
        let visitor = Visitor::new(&url, &authority, &node.path(""));
        wait_until("the API server", || {
            assert!(daemons.iter_mut().all(|daemon| daemon.exit_status().is_none()));
            visitor.request("GET", "/readyz").bearer_auth(&token).send().is_ok_and(|reply| reply.status() == 200)
        });
        let flags =
            format!("--kubeconfig=.kube/config --secure-port=0 --leader-elect=false --controllers={CONTROLLERS}");
        daemons.push(run("kube-controller-manager", flags));

        let plane = ControlPlane { _daemons: daemons, visitor, token, _authority: authority, node };
        let labels = json!({"pod-security.kubernetes.io/enforce": "restricted", "pod-security.kubernetes.io/warn": "restricted"});
        plane
            .call("POST", "/api/v1/namespaces", &json!({"metadata": {"name": NAMESPACE, "labels": labels}}))
            .expect(201);
        plane
    }

    fn call(&self, method: &str, path: &str, body: &Value) -> Reply {
        let format = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request = self.visitor.request(method, path).bearer_auth(&self.token).header("content-type", format);
        send(request.body(body.to_string()))
    }

    /// The names of the pods or claims, sorted.
    fn names(&self, plural: &str, selector: &str) -> Vec<String> {
        let list = self.call(
            "GET",
            &format!("/api/v1/namespaces/{NAMESPACE}/{plural}?labelSelector={selector}"),
            &Value::Null,
        );
        list.expect(200)["items"].list().iter().map(|item| item["metadata"]["name"].text().to_owned()).collect()
    }

    fn pods(&self, component: &str) -> Vec<String> {
        self.names("pods", &format!("app.kubernetes.io/component={component}"))
    }

    #[track_caller]
    fn wait_for_pods(&self, component: &str, count: usize) {
        wait_until(&format!("{count} pods of {component}"), || self.pods(component).len() == count);
    }

    fn helm(&self, words: &str, values: &Value) -> Cli {
        helm(&self.node.path(""), &format!("{words} {RELEASE}"), values)
    }

    fn uninstall(&self) {
        Cli::new(clean_command("helm", &self.node.path("")))
            .words(format!("uninstall {RELEASE} --namespace {NAMESPACE}"))
            .text();
        self.wait_for_pods("server", 0);
    }

    /// Runs Helm, and reports for the migration's pod that it has succeeded. Until then, `servers` pods exist.
    fn with_migration(&self, words: &str, values: &Value, servers: usize) -> String {
        self.wait_for_pods("migration", 0);
        std::thread::scope(|scope| {
            let helm = scope.spawn(|| self.helm(words, values).expect_code(0));
            let pod = wait_for("the migration's pod", || {
                assert!(!helm.is_finished(), "Helm did not wait for a migration");
                self.pods("migration").pop()
            });
            assert_eq!(self.pods("server").len(), servers);
            let status = format!("/api/v1/namespaces/{NAMESPACE}/pods/{pod}/status");
            self.call("PATCH", &status, &json!({"status": {"phase": "Succeeded"}})).expect(200);
            let output = helm.join().unwrap();
            assert_lacks("Helm's messages", output.stderr.to_lowercase(), &["warn"]);
            output.stdout
        })
    }
}

#[test]
#[ignore = "slow"]
fn a_real_api_server_takes_the_chart_in_a_restricted_namespace() {
    let plane = ControlPlane::start();
    let create = |object: &Value| {
        let (version, kind) = (object["apiVersion"].text(), object["kind"].text());
        let group = format!("/{}/{version}", if version == "v1" { "api" } else { "apis" });
        let kinds = plane.call("GET", &group, &Value::Null).expect(200);
        let plural = kinds["resources"].find("kind", kind)["name"].text();
        plane.call(
            "POST",
            &format!("{group}/namespaces/{NAMESPACE}/{plural}?dryRun=All&fieldValidation=Strict"),
            object,
        )
    };
    for values in [json!({}), json!({"mode": "small"}), everything("cluster"), everything("small")] {
        for object in
            Rendered::with(&values).0.iter().filter(|object| object["apiVersion"] != "monitoring.coreos.com/v1")
        {
            let reply = create(object);
            reply.expect(201);
            assert_eq!(reply.headers.get("warning"), None, "{}", object["kind"]);
        }
    }
    // Both checks can fail.
    let unconfined = Rendered::with(&json!({"runners": {"seccompProfile": {"type": "Unconfined"}}}));
    let mut runners = unconfined.get("StatefulSet", "-runner-default").clone();
    assert_says(create(&runners).headers["warning"].to_str().unwrap(), &["PodSecurity", "seccompProfile"]);
    runners["spec"]["replica"] = 1.into();
    assert_says(&create(&runners).body, &["unknown field"]);

    assert_says(&plane.with_migration("install", &json!({}), 0), &["Set the password", "runner-token"]);
    plane.wait_for_pods("server", 2);
    plane.wait_for_pods("runner", 2);
    plane.with_migration("upgrade", &json!({"image": {"tag": "next"}, "runners": {"replicas": 1}}), 2);
    // The old servers stay until a new one is ready.
    plane.wait_for_pods("server", 3);
    plane.wait_for_pods("runner", 1);
    // For a migration beside which earlier servers cannot work.
    let stopped = json!({"replicas": 0, "autoscaling": {"enabled": false}});
    plane.with_migration("upgrade", &json!({"image": {"tag": "next"}, "servers": stopped}), 3);
    plane.wait_for_pods("server", 0);
    plane.with_migration("upgrade", &json!({"image": {"tag": "later"}}), 0);
    plane.wait_for_pods("server", 2);
    assert_says(&plane.helm("upgrade", &json!({"mode": "small"})).refused(), &["does not move its data"]);
    plane.uninstall();

    plane.helm("install", &json!({"mode": "small"})).text();
    plane.wait_for_pods("server", 1);
    plane.helm("upgrade", &json!({"mode": "small", "image": {"tag": "next"}})).text();
    plane.uninstall();
    let claims = ["prod-interlock", "spool-prod-interlock-runner-default-0", "spool-prod-interlock-runner-default-1"];
    assert_eq!(plane.names("persistentvolumeclaims", ""), claims);
}
