use super::*;

const LONG: Duration = Duration::from_secs(30);

async fn connect() -> Redis {
    let url = std::env::var("TEST_REDIS_URL").expect("use `scripts/with-servers cargo test`");
    Redis::connect(&url, None, &random_token()).await.unwrap()
}

async fn owner(redis: &Redis) -> Option<String> {
    let key = redis.keys().lock("a");
    redis.command("GET", &key, args![key]).await.unwrap()
}

#[tokio::test]
async fn a_lock_is_renewed_while_held_and_freed_on_drop() {
    let redis = connect().await;
    let lock = redis.lock("a", Duration::ZERO).await.unwrap().unwrap();
    assert!(redis.lock("b", Duration::ZERO).await.unwrap().is_some());
    assert!(redis.lock("a", LOCK_LIFE * 3 / 2).await.unwrap().is_none());
    assert!(lock.is_held());

    drop(lock);
    redis.lock_renewals().close();
    redis.lock_renewals().wait().await;
    assert_eq!(owner(&redis).await, None);
}

#[tokio::test]
async fn a_holder_whose_lock_ran_out_cannot_touch_its_successor() {
    let redis = connect().await;
    let stalled = Owner { redis: redis.clone(), key: [redis.keys().lock("a")], token: "stalled".into() };
    assert!(stalled.acquire().await.unwrap() && stalled.acquire().await.unwrap());

    let _successor = redis.lock("a", LONG).await.unwrap().unwrap();
    assert!(!stalled.renew().await.unwrap() && !stalled.release().await.unwrap());
    assert!(owner(&redis).await.is_some_and(|owner| owner != "stalled"));
}

#[tokio::test]
async fn a_holder_learns_that_its_lock_is_gone() {
    let redis = connect().await;
    let (lock, key) = (redis.lock("a", LONG).await.unwrap().unwrap(), redis.keys().lock("a"));
    redis.command::<()>("SET", &key, args![key, "another"]).await.unwrap();

    redis.lock_renewals().close();
    tokio::time::timeout(LONG, redis.lock_renewals().wait()).await.unwrap();
    tokio::task::yield_now().await;
    assert!(!lock.is_held());
    lock.release().await;
    assert_eq!(owner(&redis).await.as_deref(), Some("another"));
}
