//! Users: who a token is, for how long, and how a relay's users come and go. A laptop has only its
//! owner.

mod access;
mod guesses;
mod hashing;
mod invitations;
mod limits;
mod passwords;
mod users;

pub use access::{Accounts, Principal, bearer_in};
pub use invitations::{Invitation, InvitationTerms, Joining, Offer};
pub use limits::{ClientAddress, Limiters, RelayLimits};
pub use passwords::{Credentials, PasswordChange, Passwords};
pub use users::{Me, NewToken, User};
