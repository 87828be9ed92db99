//! Whether a result or a notification has the shape that a revision's schema gives it.

mod messages;

use crate::Json;
use crate::revision::Revision;

const MAX_MISMATCHES: usize = 200;

#[derive(Clone, Copy)]
enum Shape {
    Any,
    Text,
    Flag,
    Number,
    /// A whole number that is not negative.
    Count,
    /// A number from 0 to 1.
    Fraction,
    OneOf(&'static [&'static str]),
    /// An object, which may have other members too.
    Object(&'static [Member]),
    List(&'static Shape),
    /// An object whose `type` says which of these it is.
    Tagged(&'static [(&'static str, Shape)]),
}

#[derive(Clone, Copy)]
struct Member {
    key: &'static str,
    shape: Shape,
    is_required: bool,
    /// The first and the last revision that have this member.
    revisions: (Revision, Revision),
}

const fn required(key: &'static str, shape: Shape) -> Member {
    let revisions = (Revision::November2024, Revision::July2026);
    Member { key, shape, is_required: true, revisions }
}

const fn optional(key: &'static str, shape: Shape) -> Member {
    Member { is_required: false, ..required(key, shape) }
}

impl Member {
    const fn since(self, first: Revision) -> Self {
        Self { revisions: (first, self.revisions.1), ..self }
    }

    const fn until(self, last: Revision) -> Self {
        Self { revisions: (self.revisions.0, last), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Key(&'static str),
    Index(usize),
}

/// A place where a value departs from its shape.
#[derive(Debug)]
pub struct Mismatch<'a> {
    pub steps: Vec<Step>,
    /// The rest of a sentence that begins with the place's path, such as "is missing".
    pub why: String,
    /// What is there, unless it is missing.
    pub found: Option<Json<'a>>,
}

pub fn of_result<'a>(method: &str, result: Json<'a>, revision: Revision) -> Vec<Mismatch<'a>> {
    let mut walk = Walk { revision, steps: Vec::new(), here: None, found: Vec::new() };
    walk.check(named(messages::RESULTS, method).unwrap_or(Shape::Object(&[])), result);
    let is_cacheable =
        method.ends_with("/list") || matches!(method, "resources/read" | "server/discover");
    if is_cacheable && result.is_object() {
        walk.check(messages::CACHEABLE, result);
    }
    walk.found
}

pub fn of_notification<'a>(
    method: &str,
    params: Json<'a>,
    revision: Revision,
) -> Vec<Mismatch<'a>> {
    let mut walk = Walk { revision, steps: Vec::new(), here: None, found: Vec::new() };
    walk.check(named(messages::NOTIFICATIONS, method).unwrap_or(Shape::Object(&[])), params);
    walk.found
}

fn named(shapes: &[(&str, Shape)], wanted: &str) -> Option<Shape> {
    shapes.iter().find(|(name, _)| *name == wanted).map(|(_, shape)| *shape)
}

struct Walk<'a> {
    revision: Revision,
    steps: Vec<Step>,
    /// The value that the steps lead to.
    here: Option<Json<'a>>,
    found: Vec<Mismatch<'a>>,
}

impl<'a> Walk<'a> {
    fn check(&mut self, shape: Shape, value: Json<'a>) {
        self.here = Some(value);
        let number = || value.text().parse::<f64>().ok();
        match shape {
            Shape::Any => {}
            Shape::Text => self.expect(value.is_string(), "a string"),
            Shape::Flag => self.expect(matches!(value.text(), "true" | "false"), "true or false"),
            Shape::Number => self.expect(value.is_number(), "a number"),
            Shape::Count => {
                let is_count = number().is_some_and(|n| n >= 0.0 && n.fract() == 0.0);
                self.expect(is_count, "a whole number, 0 or more");
            }
            Shape::Fraction => {
                self.expect(number().is_some_and(|n| (0.0..=1.0).contains(&n)), "from 0 to 1");
            }
            Shape::OneOf(names) => {
                if !value.as_str().is_some_and(|name| names.contains(&&*name)) {
                    self.expect_one_of(names.iter().copied());
                }
            }
            Shape::List(_) if !value.is_array() => self.expect(false, "an array"),
            Shape::List(shape) => {
                for (index, element) in value.elements().into_iter().enumerate() {
                    self.within(Step::Index(index), |walk| walk.check(*shape, element));
                }
            }
            Shape::Object(_) | Shape::Tagged(_) if !value.is_object() => {
                self.expect(false, "an object")
            }
            Shape::Object([]) => {}
            Shape::Object(members) => self.check_members(members, &value.members()),
            Shape::Tagged(kinds) => {
                let present = value.members();
                let kind = find(&present, "type").and_then(Json::as_str).unwrap_or_default();
                match named(kinds, &kind) {
                    Some(Shape::Object(members)) => self.check_members(members, &present),
                    _ => self.within(Step::Key("type"), |walk| {
                        walk.expect_one_of(kinds.iter().map(|(name, _)| *name));
                    }),
                }
            }
        }
    }

    fn check_members(&mut self, members: &[Member], present: &[(impl AsRef<str>, Json<'a>)]) {
        let revision = self.revision;
        for member in members.iter().filter(|m| (m.revisions.0..=m.revisions.1).contains(&revision))
        {
            self.within(Step::Key(member.key), |walk| match find(present, member.key) {
                Some(value) => walk.check(member.shape, value),
                None if member.is_required => walk.report("is missing".into()),
                None => {}
            });
        }
    }

    fn within(&mut self, step: Step, check: impl FnOnce(&mut Self)) {
        self.steps.push(step);
        self.here = None;
        check(self);
        self.steps.pop();
    }

    fn expect(&mut self, fits: bool, what: &str) {
        if !fits {
            self.report(format!("must be {what}"));
        }
    }

    fn expect_one_of(&mut self, names: impl Iterator<Item = &'static str>) {
        self.expect(false, &names.map(Json::quote).collect::<Vec<_>>().join(" or "));
    }

    fn report(&mut self, why: String) {
        if self.found.len() < MAX_MISMATCHES {
            self.found.push(Mismatch { steps: self.steps.clone(), why, found: self.here });
        }
    }
}

fn find<'a>(members: &[(impl AsRef<str>, Json<'a>)], key: &str) -> Option<Json<'a>> {
    members.iter().rfind(|(name, _)| name.as_ref() == key).map(|(_, value)| *value)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::JsonPath;

    #[test]
    fn a_member_is_held_to_the_revisions_that_have_it() {
        let result = br#"{"tools": [{"name": "a", "title": 7, "inputSchema": {"type": "object"},
            "outputSchema": {"type": "array"}}], "nextCursor": null}"#;
        let check = |revision| {
            let found = of_result("tools/list", Json::parse(result).unwrap(), revision);
            let lines = found.iter().map(|m| format!("{} {}", JsonPath::of(&m.steps), m.why));
            lines.collect::<Vec<_>>()
        };
        let title = "$.tools[0].title must be a string";
        let cursor = "$.nextCursor must be a string";
        assert_eq!(check(Revision::March2025), [cursor]);
        assert_eq!(
            check(Revision::June2025),
            [title, r#"$.tools[0].outputSchema.type must be "object""#, cursor]
        );
        assert_eq!(
            check(Revision::July2026),
            [title, cursor, "$.ttlMs is missing", "$.cacheScope is missing"]
        );
    }
}
