//! Every node names the same node for a piece of work.

#![cfg(test)]

use std::path::Path;

use staple_cluster::{Cluster, Deployment, Visitor, Work};
use staple_store::{Config, Enrolment, InstanceId, Lease, NodeId, Store};

async fn node(home: &Path, is_replicated: bool) -> Cluster {
    let store =
        Store::open(&Config { home: home.into(), database: None, secret_key: None }).await.unwrap();
    let node = Cluster::new(store, Deployment { is_replicated, ..Deployment::laptop() });
    node.advertise("http://127.0.0.1:1".into()).await.unwrap();
    node
}

async fn instance(node: &Cluster, name: &str) -> InstanceId {
    let enrolment = Enrolment { definition: name.into(), name: None, suggested_name: name };
    node.store.enrol(&enrolment).await.unwrap().id
}

async fn id(node: &Cluster) -> NodeId {
    node.id().await.unwrap().clone()
}

async fn runner(asked: &Cluster, work: Work<'_>) -> NodeId {
    match asked.place(work).await.unwrap() {
        Some(other) => other.peer.node,
        None => id(asked).await,
    }
}

#[tokio::test]
async fn work_goes_to_a_node_in_front_of_its_server() {
    let home = tempfile::tempdir().unwrap();
    let older = node(home.path(), false).await;
    let newer = node(home.path(), false).await;
    let pages = node(home.path(), false).await;
    let shop = &instance(&pages, "shop").await;
    assert_eq!(runner(&pages, Work::Call(shop)).await, id(&pages).await);

    for node in [&older, &newer] {
        let holder = node.address().unwrap().clone();
        let lease = Lease {
            instance: shop.clone(),
            holder,
            agent_url: None,
            needs_token: false,
            probing: None,
        };
        node.store.lease(&lease).await.unwrap();
    }
    let forwarded = pages.for_visitor(&Visitor { store: pages.store.clone(), is_forwarded: true });
    for (case, asked, work, expected) in [
        ("the oldest holder", &pages, Work::Call(shop), &older),
        ("a holder itself", &newer, Work::Call(shop), &newer),
        ("the recorder", &older, Work::Replay(shop, Some(id(&newer).await)), &newer),
        (
            "not a recorder without a lease",
            &pages,
            Work::Replay(shop, Some(id(&pages).await)),
            &older,
        ),
        ("a turn's own node", &older, Work::Turn(id(&pages).await), &pages),
        ("a laptop's sign-in stays", &pages, Work::SignIn(shop), &pages),
        ("forwarded once only", &forwarded, Work::Call(shop), &pages),
    ] {
        assert_eq!(runner(asked, work).await, id(expected).await, "{case}");
    }
}

#[tokio::test]
async fn a_relay_spreads_its_instances_and_moves_only_those_of_a_node_that_leaves() {
    let home = tempfile::tempdir().unwrap();
    let first = node(home.path(), true).await;
    let second = node(home.path(), true).await;
    let leaving = node(home.path(), true).await;
    let mut homes = Vec::new();
    for number in 0..60 {
        let instance = instance(&first, &format!("shop-{number}")).await;
        let home = runner(&first, Work::Call(&instance)).await;
        assert_eq!(runner(&second, Work::SignIn(&instance)).await, home);
        homes.push((instance, home));
    }

    let left = id(&leaving).await;
    assert!(homes.iter().any(|(_, home)| *home == left));
    leaving.leave().await;
    for (instance, before) in homes {
        let now = runner(&second, Work::Call(&instance)).await;
        assert_eq!(now == before, before != left);
    }
}
