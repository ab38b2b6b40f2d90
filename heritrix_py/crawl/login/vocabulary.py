"""The words by which URLs and links say what they do. A dash in a term stands for a space, or for none."""

import re
import unicodedata

_LOGOUT = """
log-out log-off sign-out sign-off log-me-out sign-me-out end-session kill-session session-destroy
session-end destroy-session abmelden ausloggen déconnexion déconnecter cerrar-sesión cerrar-la-sesión
finalizar-sesión desconectar desconectarse desconexión terminar-sessão encerrar-sessão tancar-sessió
disconnetti disconnettiti disconnessione uitloggen afmelden wyloguj wylogowanie odhlásit odhlášení odhlásiť
logga-ut logg-ut log-ud log-af kirjaudu-ulos kijelentkezés deconectare odjava atsijungti logi-välja
çıkış-yap oturumu-kapat đăng-xuất разлогиниться завершить-сеанс αποσύνδεση ログアウト サインアウト
退出登录 退出登入 登出 注销 註銷 로그아웃 تسجيل-الخروج התנתק התנתקות ออกจากระบบ लॉग-आउट
"""
# These are everyday words too, so they count only with no unknown word beside them.
_LEAVE = """
exit quit slo abmeldung quitter salir sair sortir esci uscita выход выйти вийти вихід изход vyhod vykhod
çıkış cikis keluar 退出 خروج
"""
_DESTRUCTIVE = """
delete remove destroy erase purge trash untrash undelete discard wipe revoke deactivate unsubscribe unsub
unfollow unfriend unwatch unlike unstar unflag unpin unmute unpublish unapprove unblock unban unlink unenrol
unenroll unregister upvote downvote rollback revert toggle impersonate switch-user masquerade regenerate
mark-read mark-as-read mark-all-read mark-all-as-read mark-unread mark-as-unread mark-as-spam
add-to-cart add-to-basket add-to-wishlist empty-cart clear-cart close-account cancel-account
löschen loeschen entfernen abbestellen kündigen kuendigen deaktivieren stornieren
supprimer effacer désabonner désinscrire désinscription désactiver résilier
eliminar borrar quitar darse-de-baja desactivar excluir apagar remover deletar desativar
elimina cancella rimuovi disiscriviti verwijderen verwijder uitschrijven opzeggen usuń smazat odstranit
ta-bort radera slett fjern poista törlés șterge hapus xóa удалить отписаться видалити udalit
διαγραφή 削除 削除する 退会 解約 删除 刪除 取消订阅 取消关注 삭제 탈퇴 حذف מחק ลบ
"""
# As the name of a page these are often harmless: `/subscribe`, `/follow`. With an ID they act.
_ACTING = """
del rm sil slet like dislike follow vote subscribe favorite favourite fav bookmark approve reject accept
decline ban mute dismiss cancel disable enable activate publish restore unlock enrol enroll disconnect
abonnieren folgen suivre abonner annuler seguir votar cancelar подписаться отменить
"""
# These name pages that have an ID too, as in `/watch/7`.
_AMBIGUOUS = """
watch add join leave flag pin star hide lock block close reopen reset clear empty confirm archive spam mark
rate move renew resend pay buy transfer save update submit
"""
_LOGIN = """
log-in log-on sign-in sign-on session-expired anmelden einloggen connexion connecter iniciar-sesión
inicio-de-sesión acceder ingresar entrar accedi
inloggen aanmelden zaloguj logowanie přihlásit přihlášení logga-in logg-inn log-ind kirjaudu bejelentkezés
giriş giris masuk đăng-nhập вход войти увійти σύνδεση ログイン サインイン 登录 登入 로그인
تسجيل-الدخول התחברות
"""
# These name a login in a URL, but in a page's text they name a subject.
_PROTOCOLS = """
authenticate authentication authorize auth sso saml oauth oidc cas idp shibboleth session-new sessions-new
session-timeout anmeldung identification acceso
"""
# What is acted on, and what programmers put beside a verb.
_NOUNS = """
account profile user member membership customer session sessions device devices subscription order booking
post comment reply message topic thread entry item record row note task event draft attachment file photo
image page node friend contact address card cart basket wishlist list key token notification notifications
forum forums group email newsletter selected everywhere permanently now all special
admin ajax api auth sso saml single global action servlet handler process confirm request required secure
security spring submit form do my wp oauth
konto benutzer beitrag kommentar nachricht eintrag compte commentaire cuenta comentario mensaje conta
аккаунт аккаунта запись комментарий сообщение системы アカウント を 账号 账户 评论 帖子 계정
"""
_PARTICLES = """
the this your me of from to j ce cet cette le la mon se s mi este esta el de da minha diesen dieses mein
jetzt hier się из
"""

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ACCENT = re.compile("[\u0300-\u036f]")


def words_of(text: str) -> str:
    """Lower-case words without accents, digits or signs, joined by spaces."""
    text = _CAMEL_CASE.sub(" ", text).casefold()
    text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return " ".join("".join(c if unicodedata.category(c)[0] in "LM" else " " for c in text).split())


def _any_of(terms: str) -> str:
    return "(?:" + "|".join(words_of(term).replace(" ", " ?") for term in terms.split()) + ")"


class Terms:
    """A class of verbs, and the ways in which a short phrase from `words_of` can be one of them."""

    _LONGEST = 60

    def __init__(self, terms: str) -> None:
        verb, noun, particle = _any_of(terms), _any_of(_NOUNS), _any_of(_PARTICLES)
        self._alone = re.compile(verb)
        self._known = re.compile(rf"(?:{noun} ?|{particle} )*{verb}(?: ?{noun}| {particle})*")
        self._loose = re.compile(rf"\S+ (?:{noun} ?)?{verb}|{verb}(?: ?{noun})? \S+")

    def alone(self, phrase: str) -> bool:
        return bool(self._alone.fullmatch(phrase))

    def known(self, phrase: str) -> bool:
        """The verb, with nothing but words that go with one: "delete my account", not "delete files"."""
        return len(phrase) <= self._LONGEST and bool(self._known.fullmatch(phrase))

    def loose(self, phrase: str) -> bool:
        """The same, or the verb with any one word."""
        return self.known(phrase) or bool(self._loose.fullmatch(phrase))


LOGOUT, LEAVE = Terms(_LOGOUT), Terms(_LEAVE)
LOGIN, SIGN_ON = Terms(_LOGIN), Terms(_LOGIN + _PROTOCOLS)
DESTRUCTIVE, ACTING, AMBIGUOUS = Terms(_DESTRUCTIVE), Terms(_ACTING), Terms(_AMBIGUOUS)
