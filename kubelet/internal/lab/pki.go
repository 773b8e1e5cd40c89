package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"os"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	pki       = "/etc/kubernetes/pki/"
	caFile    = pki + "ca.crt"
	apiServer = "https://127.0.0.1:6443"
)

// authority signs every certificate of the lab.
type authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

func (a *authority) create() (err error) {
	if a.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return err
	}
	if a.certificate, err = cert.NewSelfSignedCACert(cert.Config{CommonName: "lab"}, a.key); err != nil {
		return err
	}
	encoded, err := cert.EncodeCertificates(a.certificate)
	if err != nil {
		return err
	}
	return cert.WriteCert(caFile, encoded)
}

// issue writes a certificate, good for a client or a server, and its key to one file.
func (a *authority) issue(path, user string, groups ...string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:   pkix.Name{CommonName: user, Organization: groups},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
		DNSNames: []string{NodeName}, IPAddresses: []net.IP{net.ParseIP("127.0.0.1"), net.ParseIP(nodeIP)},
	}, a.certificate, key.Public(), a.key)
	if err != nil {
		return err
	}
	certificate, err := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	if err != nil {
		return err
	}
	secret, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return err
	}
	return keyutil.WriteKey(path, append(certificate, secret...))
}

// writeKubeconfig issues a user's certificate to pemFile, and refers to it.
func (a *authority) writeKubeconfig(path, pemFile, user string, groups ...string) error {
	if err := a.issue(pemFile, user, groups...); err != nil {
		return err
	}
	return clientcmd.WriteToFile(api.Config{
		CurrentContext: "lab",
		Contexts:       map[string]*api.Context{"lab": {Cluster: "lab", AuthInfo: user}},
		Clusters:       map[string]*api.Cluster{"lab": {Server: apiServer, CertificateAuthority: caFile}},
		AuthInfos:      map[string]*api.AuthInfo{user: {ClientCertificate: pemFile, ClientKey: pemFile}},
	}, path)
}

func writeSigningKey(path string) error {
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	return os.WriteFile(path, key, 0o600)
}
