//! The limit on open files, of which each connection takes one.

/// Raises the soft limit, which is often 1,024 or 256, towards the hard one.
pub fn allow_many_connections() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        // Children inherit the limit, and some close every descriptor up to it as they start.
        // macOS takes no more than the last of these.
        let wanted =
            [262_144, 65_536, 10_240].map(|limit| maximum.map_or(limit, |most| most.min(limit)));
        let mut higher = wanted.into_iter().filter(|limit| current.is_some_and(|now| now < *limit));
        higher.find(|limit| {
            setrlimit(Resource::Nofile, Rlimit { current: Some(*limit), maximum }).is_ok()
        });
    }
}
