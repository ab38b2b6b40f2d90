"""Which URLs and links log out, act on the account, or ask for a login."""

import pytest

from heritrix_py.crawl.login import urls
from heritrix_py.crawl.login.pages import read_signs
from heritrix_py.web.urls import resolve

SITE = "https://a.test"
LOGOUTS = """
/logout /members/logout/ /docs/logout /users/sign_out /log-off /Account/LogOff /logout.html /user_logout.php
/wp-login.php?action=logout&_wpnonce=1 /index.php?title=Special:UserLogout&returnto=X /wiki/Spezial:Abmelden
/wiki/Spécial:Déconnexion /wiki/Служебная:Выход /ucp.php?mode=logout&sid=1 /?q=user/logout /?logout /?logout=1
/index.php?option=com_users&task=user.logout /index.php?action=logout;a1=b2 /Shibboleth.sso/Logout /saml/slo
/j_spring_security_logout /LogoutServlet /session/destroy /connect/endsession /c/portal/logout;jsessionid=1
/doku.php?id=a&do=logout /?logintype=logout /my-account/customer-logout/ /index.php?route=account/logout
/cerrar-sesion /salir /sair /se-deconnecter /uitloggen /wyloguj /logga-ut /выход /ログアウト /退出
/Login.aspx?LogOut=true
/acme_logout /logout_all /dologout.action /_layouts/15/SignOut.aspx /user.logout /index.php?logout=yes&amp;x=1
"""
ACTIONS = """
/post/1/delete /posts/my-trip/delete /delete/7 /delete.php?id=7 /del.php?id=7 /deletePost?id=7 /account/delete
/delete-account /delete_widget.php /remove-invoice/7 /cart/remove/3 /?add-to-cart=9 /cart/?remove_item=ab
/item?action=delete&id=1 /index.php?title=A&action=watch /index.php?title=A&action=purge /list.php?del=3
/unsubscribe?u=1 /newsletter/unsubscribe /users/ann/follow /topic/5/like /vote?id=5&how=up /thread/9/lock
/notifications/mark-all-read /orders/12/cancel /subscription/cancel?x /beitrag/3/löschen /compte/supprimer
/viewforum.php?f=2&hash=ab&mark=topics&csrf_token=1 /course/view.php?id=2&sesskey=ab&hide=4
/flag/flag/bookmark/1?token=ab /index.php?option=com_x&0123456789abcdef0123456789abcdef=1 /a?_wpnonce=1
/wp-admin/ /wp-admin/post-new.php /Posts/Delete/5 /post/1/delete.html /?q=node/1/delete /ajax.php?do=markread
/keys/0b7e7dee-87b4-4c43-9e1e-2f6a7d1f3a11/revoke /articles/5/publish /blog/delete?id=1 /post/1/削除
"""
PAGES = """
/ /blog/how-to-delete-files /articles/how-to-log-out-everywhere /blog/2024/05/delete-files
/blog/logout-buttons /load.php?modules=icons&image=logOut
/remove-stains /wiki/Delete /docs/sql/delete /sql-delete.html /help/delete-account /tag/logout /tags/delete/2
/search?q=logout /?s=delete /search?query=delete+account /login?next=/logout /watch?v=1 /watch/7 /archive/2024
/report/12 /subscribe /about/follow /deleted-scenes /exit-polls /model/3 /urban/4 /catalogo/dia-del-libro
/logout.png /files/delete.pdf /post/1 /post/1/edit /index.php?title=Delete /index.php?title=A&action=history
/list?page=2&page_token=ab /files/a.pdf?token=ab /download.php?id=1&token=ab /blogout /outlook /dialog-output
/sign-of-the-times /?loggedout=true /wp-admin/admin-ajax.php?action=load_more /news/12/council-to-remove-trees
/index.php?action=view&id=3 /index.php?action=archive /forum?action=recent /user/5/votes /trash-collection
"""
LOGINS = """
/login /users/sign_in /wp-login.php?redirect_to=x /index.php?title=Special:UserLogin /Account/LogOn
/session/new
/oauth2/authorize?x=1 /idp/profile/SAML2 /?action=login /anmelden /connexion /auth/realms/x
https://sso.b.test/x
"""


def refused(path):
    url = resolve(path, SITE)
    return "logout" if urls.logs_out(url) else "action" if urls.acts(url) or urls.has_token(url) else None


@pytest.mark.parametrize(("paths", "verdict"), [(LOGOUTS, "logout"), (ACTIONS, "action"), (PAGES, None)])
def test_a_url_is_judged_by_its_words(paths, verdict):
    assert {path: refused(path) for path in paths.split() if refused(path) != verdict} == {}


def test_login_pages_are_known_by_their_urls():
    assert [path for path in LOGINS.split() if not urls.logs_in(resolve(path, SITE))] == []
    pages = ["/", "/blog/how-to-log-in", "/authors/ann", "/cases", "/search?q=login", "/sessions/12"]
    assert [path for path in pages if urls.logs_in(SITE + path)] == []
    assert urls.leads_back(f"{SITE}/gate?ReturnUrl=%2Fa%2Fb", f"{SITE}/a/b")
    assert not urls.leads_back(f"{SITE}/gate?page=%2Fa%2Fb", f"{SITE}/a/b")


def signs(markup):
    return read_signs(f"{SITE}/page", markup.encode(), "utf-8")


@pytest.mark.parametrize(
    ("markup", "evidence"),
    [
        ('<a href="/x">Log out</a>', "logout"),
        ('<a href="/x">Not Ann? Sign out</a>', "logout"),
        ('<a href="/x">Logout [ Ann Lee ]</a>', "logout"),
        ('<a href="/x">Se déconnecter</a>', "logout"),
        ('<a href="/x"><b>ログアウト</b></a>', "logout"),
        ('<a href="/x"><img src="i.png" alt="Выйти"></a>', "logout"),
        ('<a href="/x" aria-label="Sign out of all devices"></a>', "logout"),
        ('<a href="/x"><i class="fa fa-sign-out"></i></a>', "logout"),
        ('<a href="/x">here</a> <a href="/x">Abmelden</a>', "logout"),
        ('<a href="/x">Delete my account</a>', "label"),
        ('<a href="/x">Kommentar löschen</a>', "label"),
        ('<a href="/x">Cancel subscription</a>', "label"),
        ('<a href="/x?i=1">Like (3)</a>', "label"),
        ('<a href="/x"><i class="bi bi-trash"></i></a>', "label"),
        ('<a href="/x" onclick="return confirm(\'Sure?\')">Go</a>', "confirmation"),
        ('<a href="/x" data-method="delete">Go</a>', "method"),
        ('<a href="/x" data-turbo-method="post">Go</a>', "method"),
        ('<a href="/x" hx-delete="/x">Go</a>', "method"),
        ('<a href="/x">Show</a> <a href="/x" data-method="delete" data-confirm="Sure?">Delete</a>', None),
        ('<a href="/x" data-method="get">Next</a>', None),
        ('<a href="/x">How to delete files</a>', None),
        ('<a href="/x">Delete files</a>', None),
        ('<a href="/x">How to log out</a>', None),
        ('<a href="/x?i=1">Cancel</a>', None),
        ('<a href="/x">Subscribe</a>', None),
        ('<a href="/sys.html">exit</a> <a href="/imap#logout">logout()</a>', None),
        ('<a href="/sql-delete.html">DELETE</a>', None),
        ('<a href="/help/how-to-sign-out">Sign out</a>', None),
        ('<a href="#" onclick="leave()">Log out</a> <a href="/">Log out</a>', None),
    ],
)
def test_a_link_is_judged_by_its_text_and_attributes(markup, evidence):
    assert list(signs(markup).actions.values()) == ([evidence] if evidence else [])


FORM = '<form><input name="user"><input type="password" name="p"></form>'
STORY = "<p>" + "Many words of a story. " * 60


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (f'{STORY}<form action="/logout" method="post"><button>Bye</button></form>', (True, False, False)),
        (f'{STORY}<a href="/x">Log in</a>', (False, True, False)),
        (FORM, (False, True, True)),
        (f"<title>Sign in - Shop</title>{FORM}{STORY}", (False, True, True)),
        ('<h1>Login required</h1><a href="/x">Log in</a>', (False, True, True)),
        (FORM + STORY, (False, True, False)),
        (f'<p>Short<div class="modal fade"><a href="/">x</a>{FORM}</div>', (False, True, False)),
        (f'{FORM}<a href="/logout">x</a>', (True, True, False)),
    ],
)
def test_a_page_shows_whether_we_are_logged_in(markup, expected):
    assert signs(markup)[1:] == expected
