package schemas

// SecretDigest is the detail of a secrets scan's finding that tells its value from another.
const SecretDigest = "VALUE_DIGEST"
