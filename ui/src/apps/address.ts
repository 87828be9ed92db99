// The addresses of the pages on which the user lets apps in, and shuts them out again.

export const APPS = "/ui/apps";
export const ACCESS_REQUEST = "/ui/access-requests/:id";
