package filter

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/passhash"
	"muster/internal/py/pycodec"
	"muster/internal/template/jinja"
)

func newHash(name string) (hash.Hash, error) {
	name = strings.Replace(strings.ReplaceAll(strings.ToLower(name), "-", "_"), "sha_", "sha", 1)
	switch name {
	case "sha3_224":
		return sha3.New224(), nil
	case "sha3_256":
		return sha3.New256(), nil
	case "sha3_384":
		return sha3.New384(), nil
	case "sha3_512":
		return sha3.New512(), nil
	case "sha512_224":
		return sha512.New512_224(), nil
	case "sha512_256":
		return sha512.New512_256(), nil
	case "blake2b", "blake2s", "ripemd160", "sm3", "md4", "md5_sha1":
		return nil, module.UsePython("the hash " + name)
	}
	if h := fileops.NewHash(name); h != nil {
		return h, nil
	}
	return nil, fmt.Errorf("unsupported hash type %s", name)
}

func digest(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	name := "sha1"
	if err := args.Bind("hashtype?", &name); err != nil {
		return nil, err
	}
	h, err := newHash(name)
	if err != nil {
		return nil, err
	}
	h.Write([]byte(value.Text(in)))
	return value.String(fileops.Hex(h)), nil
}

func digestWith(name string) jinja.Filter {
	return func(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
		sum, err := digest(c, in, jinja.Args{Pos: []value.Value{value.String(name)}})
		return sum, cmp.Or(err, args.Bind())
	}
}

func toUUID(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	namespace := "361E6D51-FAEC-444A-9079-341386DA8E2E"
	if err := args.Bind("namespace?", &namespace); err != nil {
		return nil, err
	}
	space, err := hex.DecodeString(strings.NewReplacer("urn:", "", "uuid:", "", "{", "", "}", "", "-", "").Replace(namespace))
	if err != nil || len(space) != 16 {
		return nil, fmt.Errorf("Invalid value '%s' for 'namespace': badly formed hexadecimal UUID string", namespace)
	}
	id := sha1.Sum(append(space, value.Text(in)...))
	id[6], id[8] = id[6]&0x0f|0x50, id[8]&0x3f|0x80 // version 5, RFC 4122 variant
	return value.String(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])), nil
}

func passwordHash(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var (
		name     = "sha512"
		settings = passhash.Settings{SaltIsSeed: c.Profile.SaltIsSeed}
		rounds   = "0"
	)
	password, err := text(in, args, "hashtype?", &name, "salt?", &settings.Salt, "salt_size?", &settings.SaltSize,
		"rounds?", &rounds, "ident?", &settings.Ident)
	if err != nil {
		return nil, err
	}
	if settings.Rounds, err = strconv.Atoi(rounds); err != nil {
		return nil, errors.New("rounds must be an integer")
	}
	if slices.Contains([]string{"md5", "sha256", "sha512"}, name) {
		name += "_crypt"
	} else if name == "blowfish" {
		name = "bcrypt"
	}
	scheme, ok := passhash.Named(name)
	if !ok && c.Profile.AnyPasslibScheme {
		return nil, module.UsePython("the hash type " + name + ", which muster does not support")
	} else if !ok {
		return nil, fmt.Errorf("%s is not in the list of supported passlib algorithms: md5, blowfish, sha256, sha512", name)
	}
	hashed, err := scheme.Hash(password, settings)
	return value.String(hashed), err
}

func base64Options(args jinja.Args) (pycodec.Codec, bool, error) {
	var (
		encoding string
		urlSafe  bool
	)
	bindErr := args.Bind("encoding?", &encoding, "urlsafe?", &urlSafe)
	codec, err := pycodec.Named(encoding)
	if err != nil {
		err = module.UsePython(err.Error())
	}
	return codec, urlSafe, cmp.Or(bindErr, err)
}

func base64Encode(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	codec, urlSafe, err := base64Options(args)
	if err != nil {
		return nil, err
	}
	data, err := codec.Encode(value.Text(in))
	if urlSafe {
		return value.String(base64.URLEncoding.EncodeToString(data)), err
	}
	return value.String(base64.StdEncoding.EncodeToString(data)), err
}

func base64Decode(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	codec, urlSafe, err := base64Options(args)
	if err != nil {
		return nil, err
	}
	encoded := value.Text(in)
	if urlSafe {
		encoded = strings.NewReplacer("-", "+", "_", "/").Replace(encoded)
	}
	data, err := looseBase64(encoded)
	if err != nil {
		return nil, err
	}
	decoded, err := codec.Decode(string(data))
	return value.String(decoded), err
}

// looseBase64 skips foreign characters and stops at the first complete padding, as Python does.
func looseBase64(encoded string) ([]byte, error) {
	digits, padding := make([]byte, 0, len(encoded)), 0
	for _, b := range []byte(encoded) {
		if b == '=' && len(digits)%4 >= 2 {
			if padding++; (len(digits)+padding)%4 == 0 {
				break
			}
		} else if b|0x20 >= 'a' && b|0x20 <= 'z' || b >= '/' && b <= '9' || b == '+' {
			digits, padding = append(digits, b), 0
		}
	}
	if (len(digits)+padding)%4 != 0 {
		return nil, errors.New("Incorrect padding")
	}
	return base64.RawStdEncoding.AppendDecode(nil, digits)
}
