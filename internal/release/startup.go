package release

// AllowsUserAndUTSSysctls starts with user.* or kernel.domainname in allowedUnsafeSysctls.
var AllowsUserAndUTSSysctls = Behaviour{no, no, no, yes}
