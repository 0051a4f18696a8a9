use tempfile::TempDir;

use super::*;

async fn store_with_orgs() -> (TempDir, Store, [Org; 2]) {
    let directory = tempfile::Builder::new().prefix("odd ?%20 name").tempdir().unwrap();
    let store = Store::open(directory.path(), None).await.unwrap();
    let orgs = [store.new_org("one").unwrap(), store.new_org("two").unwrap()];
    let mut tx = store.begin().await.unwrap();
    for org in &orgs {
        tx.insert(org).await.unwrap();
    }
    tx.commit().await.unwrap();
    (directory, store, orgs)
}

fn event() -> interlock_protocol::api::AuditEvent {
    let event = serde_json::json!({
        "format_version": 1, "org": "one", "seq": 0, "at": "2030-01-01T00:00:00Z", "kind": "run.signed",
        "actor": "ann", "details": {}, "prev": "", "hash": "",
    });
    serde_json::from_value(event).unwrap()
}

#[tokio::test]
async fn p8_a_blob_opens_only_unaltered_and_in_its_own_place() {
    let (directory, store, [one, two]) = store_with_orgs().await;
    let (vault, other) = (store.vault(&one.id).await.unwrap(), store.vault(&two.id).await.unwrap());
    let digest = vault.put(BlobKind::Artifact, b"a marked secret").await.unwrap();
    assert_eq!(vault.get(BlobKind::Artifact, &digest).await.unwrap(), b"a marked secret");

    let path = |org: &Org, name: &str| directory.path().join(format!("blobs/{}/artifact/{name}", org.id));
    let mut sealed = std::fs::read(path(&one, &digest)).unwrap();
    assert!(!sealed.windows(6).any(|window| window == b"marked"));
    write_private_file(&path(&two, &digest), &sealed).unwrap();
    assert!(matches!(other.get(BlobKind::Artifact, &digest).await, Err(StoreError::Damaged(_))));
    write_private_file(&path(&one, "renamed"), &sealed).unwrap();
    assert!(matches!(vault.get(BlobKind::Artifact, "renamed").await, Err(StoreError::Damaged(_))));
    sealed[30] ^= 1;
    write_private_file(&path(&one, &digest), &sealed).unwrap();
    assert!(matches!(vault.get(BlobKind::Artifact, &digest).await, Err(StoreError::Damaged(_))));
    assert!(matches!(vault.get(BlobKind::State, &digest).await, Err(StoreError::MissingBlob(_))));
}

#[tokio::test]
async fn a_lost_master_key_is_never_replaced() {
    let (directory, _store, _) = store_with_orgs().await;
    let key_file = directory.path().join("master.key");
    let key = std::fs::read_to_string(&key_file).unwrap();
    let reopen = async || Store::open(directory.path(), None).await.map(drop);

    std::fs::remove_file(&key_file).unwrap();
    assert!(matches!(reopen().await, Err(StoreError::NoMasterKey { .. })));
    assert!(!key_file.exists());
    std::fs::write(&key_file, random_hex::<32>()).unwrap();
    assert!(matches!(reopen().await, Err(StoreError::WrongMasterKey(_))));
    std::fs::write(&key_file, format!("\u{feff}{}\r\n", key.trim())).unwrap();
    reopen().await.unwrap();
}

#[tokio::test]
async fn after_a_checkpoint_the_database_file_alone_is_whole() {
    let (directory, store, _) = store_with_orgs().await;
    store.checkpoint().await.unwrap();
    let copy = TempDir::new().unwrap();
    for name in ["interlock.db", "master.key"] {
        std::fs::copy(directory.path().join(name), copy.path().join(name)).unwrap();
    }
    assert!(Store::open(copy.path(), None).await.unwrap().read().org_named("two").await.unwrap().is_some());
}

#[tokio::test]
async fn a_newer_schema_is_refused() {
    let (directory, store, _) = store_with_orgs().await;
    store.writer.execute_unprepared("INSERT INTO seaql_migrations VALUES ('m9999_later', 0)").await.unwrap();
    assert!(matches!(Store::open(directory.path(), None).await.map(drop), Err(StoreError::NewerSchema)));
}

#[tokio::test]
async fn p6_events_commit_with_their_transaction_and_never_change() {
    let (_directory, store, [one, two]) = store_with_orgs().await;
    store.begin().await.unwrap().append_event(&one.id, None, event()).await.unwrap();
    let mut tx = store.begin().await.unwrap();
    tx.append_event(&one.id, None, event()).await.unwrap();
    tx.commit().await.unwrap();
    assert_eq!(store.read().audit_head(&one.id).await.unwrap().0, 1);
    assert_eq!(store.read().audit_head(&two.id).await.unwrap().0, 0);

    for statement in ["UPDATE audit_events SET actor = 'bo'", "DELETE FROM audit_events"] {
        let refusal = store.writer.execute_unprepared(statement).await.unwrap_err().to_string();
        assert!(refusal.contains("cannot be changed or removed"), "{refusal}");
    }
}

#[tokio::test]
async fn p1_the_database_refuses_a_second_lease() {
    let (_directory, store, _) = store_with_orgs().await;
    store.writer.execute_unprepared("PRAGMA foreign_keys = OFF").await.unwrap();
    let workspace_id = WorkspaceId::generate();
    let lease = |fence| Lease {
        workspace_id: workspace_id.clone(),
        run_id: RunId::generate(),
        job_id: JobId::generate(),
        fence,
    };
    let mut tx = store.begin().await.unwrap();
    tx.insert(&lease(1)).await.unwrap();
    assert!(tx.insert(&lease(2)).await.unwrap_err().to_string().contains("UNIQUE"));
}

#[tokio::test]
async fn a_full_database_is_named_and_works_again_with_space() {
    let (_directory, store, _) = store_with_orgs().await;
    let large = Org { wrapped_key: vec![0; 1 << 20], ..store.new_org("large").unwrap() };
    store.writer.execute_unprepared("PRAGMA max_page_count = 1").await.unwrap();
    assert!(matches!(store.begin().await.unwrap().insert(&large).await, Err(StoreError::DiskFull)));

    store.writer.execute_unprepared("PRAGMA max_page_count = 1000000").await.unwrap();
    store.begin().await.unwrap().insert(&large).await.unwrap();
    assert!(store.read().org_named("large").await.unwrap().is_none(), "a dropped transaction is undone");
    let mut tx = store.begin().await.unwrap();
    tx.insert(&large).await.unwrap();
    tx.commit().await.unwrap();
    assert!(store.read().org_named("large").await.unwrap().is_some());
}
