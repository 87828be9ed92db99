// The addresses of a relay's pages for accounts: the user's own, and for administrators, everyone's.

export const ACCOUNT = "/ui/account";
export const USERS = "/ui/users";
